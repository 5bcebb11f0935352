-- name: assign
-- Not before scoring is done: each new score would empty the row again. A locked row is about to be replaced.
with waiting as (
    select model_id, variation_id from pooled
    where model_id = (select id from active_model) and pooled_score is null and job_id is null
      and not exists (
          select from job where state = 'pending' and kind = 'score' and model_id = (select id from active_model)
      )
    limit %(most)s
    for update skip locked
), batched as (
    select *, (row_number() over (order by variation_id) - 1) / %(size)s as batch from waiting
), jobs as (
    insert into job (kind, model_id, priority, payload)
    select %(kind)s, model_id, %(pooled_scores)s, jsonb_build_object('batch', batch) from batched group by model_id, batch
    returning id, (payload -> 'batch')::bigint as batch
)
update pooled set job_id = jobs.id
from batched join jobs using (batch)
where (pooled.model_id, pooled.variation_id) = (batched.model_id, batched.variation_id);

-- name: summaries
select s.*, o.p_pathogenic, o.p_benign
from pooled p
join submission s using (variation_id)
join outcome o on o.model_id = p.model_id and o.scv = s.scv and o.status = 'scored'
where p.model_id = %(model)s and p.pooled_score is null and p.job_id = %(job)s
order by p.variation_id;

-- name: fill
-- A variant that was ranked again meanwhile has a new row with no job, and is passed over. Rows are locked in the
-- order in which scoring locks them.
with held as (select variation_id from variant where variation_id = %(id)s for share)
update pooled
set (job_id, pooled_score, pooled_benign, best_single, pooled_reason)
  = (null, %(p_pathogenic)s, %(p_benign)s, %(best)s, %(reason)s)
where model_id = %(model)s and variation_id = (select variation_id from held) and job_id = %(job)s;
