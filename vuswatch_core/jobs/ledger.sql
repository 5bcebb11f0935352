-- name: enqueue
insert into job (kind, key, priority, model_id) values (%(kind)s, %(kind)s, %(priority)s, %(model)s) on conflict do nothing;

-- name: claim
update job
set fence = fence + 1,
    lost_leases = lost_leases + (lease_until is not null)::integer,
    lease_until = now() + make_interval(secs => %(lease)s)
where id = (
    select id from job
    where state = 'pending' and run_after <= now() and (lease_until is null or lease_until < now())
      and (id = %(id)s or %(id)s::bigint is null)
    order by priority, id limit 1
    for update skip locked
)
returning id, kind, model_id, fence, failures, lost_leases;

-- name: renew
update job set lease_until = now() + make_interval(secs => %(lease)s)
where id = %(id)s and fence = %(fence)s and lease_until is not null;

-- name: finish
delete from job where id = %(id)s and fence = %(fence)s;

-- name: postpone
update job
set lease_until = null, published_at = null, lost_leases = 0, error = %(error)s,
    run_after = now() + make_interval(secs => %(seconds)s)
where id = %(id)s and fence = %(fence)s;

-- name: fail
with failed as (
    update job
    set state = %(state)s, failures = failures + 1, error = %(error)s, lease_until = null, published_at = null,
        run_after = now() + make_interval(secs => failures + 1)
    where id = %(id)s and fence = %(fence)s
    returning id, state
)
update outcome set status = failed.state from failed where job_id = failed.id;

-- name: split
with item as (
    select model_id, scv, ntile(2) over (order by scv) as half from outcome where job_id = %(id)s
), released as (
    update job set lease_until = null, published_at = null, lost_leases = least(lost_leases, 1)
    where id = %(id)s and fence = %(fence)s and exists (select from item where half = 2)
    returning *
), sibling as (
    insert into job (kind, model_id, priority, lost_leases, created_at)
    select kind, model_id, priority, lost_leases, created_at from released
    returning id
), moved as (
    update outcome set job_id = sibling.id
    from sibling, item
    where item.half = 2 and (outcome.model_id, outcome.scv) = (item.model_id, item.scv)
)
select exists (select from sibling) as split;

-- name: retry
with revived as (
    update job set state = 'pending', failures = 0, lost_leases = 0, run_after = now(), error = null
    where state = 'failed' and (id = any(%(ids)s) or %(ids)s::bigint[] is null)
    returning id
), items as (
    update outcome set status = 'pending' where job_id in (select id from revived)
)
select count(*) as jobs from revived;

-- name: publishable
with due as (
    update job set published_at = now()
    where id in (
        select id from job
        where state = 'pending' and run_after <= now() and (lease_until is null or lease_until < now())
          and (published_at is null or published_at < now() - make_interval(secs => %(again)s))
        order by priority, id limit %(limit)s
        for update skip locked
    )
    returning id, priority
)
select id from due order by priority, id;

-- name: list
select id, kind, priority, failures, error, created_at,
       case when state = 'pending' and lease_until > now() then 'running' else state end as state,
       (select count(*) from outcome where job_id = job.id) as submissions,
       case when state = 'failed' then array(select scv from outcome where job_id = job.id order by scv) end as scvs
from job
where job.state = 'failed' or not %(failed)s
order by job.state, priority, id
limit %(limit)s;

-- name: backlog
select count(*) as jobs,
       count(*) filter (where lease_until > now()) as running,
       (select count(*) from live_worker) as workers
from job
where state = 'pending'
  and (kind = 'score' or error is null and run_after <= now())
  and not (kind = 'literature' and exists (select from live_worker))
  and (%(next)s or not exists (select from model where model.state = 'next')
       or kind = 'score' and model_id = (select id from active_model));

-- name: worker_alive
with forgotten as (delete from worker where name <> %(name)s and seen_at < now() - interval '1 day')
insert into worker values (%(name)s, now()) on conflict (name) do update set seen_at = now();

-- name: live_worker_hosts
select split_part(name, '@', 2) as host from live_worker;
