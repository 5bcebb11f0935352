-- name: status
with waiting as (
    select job.state, model.state as model_state, (select count(*) from outcome where job_id = job.id) as submissions
    from job join model on model.id = job.model_id where job.kind = 'score'
)
select (select release_date from last_release),
       (select format from last_release),
       (select coalesce(sum(added - removed), 0) from release) as submissions,
       (select count(*) from priority where direction = 'pathogenic' and score >= 0.8::real and standing >= 0.8::real) as high,
       coalesce(sum(submissions) filter (where state = 'pending' and model_state = 'active'), 0)::bigint as pending,
       coalesce(sum(submissions) filter (where state = 'failed' and model_state = 'active'), 0)::bigint as failed,
       coalesce(sum(submissions) filter (where model_state = 'next'), 0)::bigint as left_for_next_model,
       (select count(*) from job where state = 'pending') as jobs_pending,
       (select count(*) from job where state = 'failed') as jobs_failed,
       (select min(error) from job where state = 'pending' and kind = 'score') as held_up_by,
       (select count(*) from live_worker) as workers,
       (select genes from scope) as scope,
       (select coalesce(jsonb_agg(distinct term), '[]') from release, jsonb_object_keys(unknown_terms) term) as unknown_terms
from waiting;

-- name: provenance
select (select release_date from last_release), name as model, exists (select from release) as loaded,
       exists (select from job where model_id = active_model.id and kind = 'score') as unfinished
from active_model;
