-- name: release_age_seconds
select extract(epoch from now() - (release_date::timestamp at time zone 'UTC')) as value from last_release;

-- name: release_submissions
select kind, value
from last_release,
     lateral (values ('added', added), ('changed', changed), ('removed', removed), ('unchanged', unchanged)) c (kind, value);

-- name: release_unknown_terms
select (select count(*) from jsonb_object_keys(unknown_terms)) as value from last_release;

-- name: changes_total
select kind, coalesce(value, 0) as value
from (select sum(added) as added, sum(changed) as changed, sum(removed) as removed from release where not baseline) r,
     lateral (values ('added', added), ('changed', changed), ('removed', removed)) c (kind, value);

-- name: last_successful_check_timestamp_seconds
select coalesce(extract(epoch from last_success_at), 0) as value from update_health;

-- name: consecutive_failed_checks
select failures as value from update_health;

-- name: backlog_jobs
-- Here and below, the scoring stage is reported even when it has no job: an empty ledger reads 0, not "no data".
select stage, count(job.id) filter (where state = 'pending') as value
from (values ('score')) always (stage) full join (select kind as stage, * from job) job using (stage)
group by stage;

-- name: backlog_oldest_job_age_seconds
select stage, coalesce(extract(epoch from now() - min(created_at) filter (where state = 'pending')), 0) as value
from (values ('score')) always (stage) full join (select kind as stage, * from job) job using (stage)
group by stage;

-- name: failed_jobs
select stage, count(job.id) filter (where state = 'failed') as value
from (values ('score')) always (stage) full join (select kind as stage, * from job) job using (stage)
group by stage;

-- name: high_variants
select direction, labs,
       (select count(*) from ranking r
        where r.model_id = (select id from active_model) and r.direction = d.direction
          and r.score >= 0.8::real and tier(r.standing, r.votes[2], 0.8) = t.tier) as value
from (values ('pathogenic'), ('benign')) d (direction), (values (1, 'one'), (2, 'several')) t (tier, labs);

-- name: undelivered_message_age_seconds
select coalesce(extract(epoch from now() - min(digest.created_at)), 0) as value
from outbox join digest on digest.id = outbox.digest_id
where delivered_at is null and channel_id is not null and attempts > 0;
