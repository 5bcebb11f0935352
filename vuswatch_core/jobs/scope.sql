-- name: list_watched
-- As a table with an index and statistics. The planner would otherwise work it out again for each waiting summary.
-- Gene by gene: `genes && list` would compare every variant that it finds with every gene of the list.
drop table if exists pg_temp.watched;
create temp table watched on commit drop as
select variation_id
from (select distinct gene from watched_gene) watched,
lateral (select variation_id from variant where listed_genes(genes) && array[watched.gene] offset 0) in_gene
union
select variation_id from watched_variant;
create unique index on watched (variation_id);
analyze watched;

-- name: enqueue
with due as (
    select model.id as model_id, s.scv, s.variation_id,
           case when model.state = 'next' then %(next_model)s else 0 end
           + case when s.label = 'VUS' and watched
                  then case when %(backfill)s then %(watched_vus_of_backfill)s else %(watched_vus_of_update)s end
                  when s.label = 'VUS'
                  then case when %(backfill)s then %(other_vus_of_backfill)s else %(other_vus_of_update)s end
                  else case when %(backfill)s then %(rest_of_backfill)s else %(rest_of_update)s end
             end as priority
    from ({variants}) chosen
    join submission s using (variation_id)
    join model on model.state <> 'retired',
    -- A week asks about a few thousand variants, so each is looked up, rather than listing all that panels watch.
    lateral (
        select s.variation_id in (select variation_id from watched_variant)
               or exists (select from watched_gene) and (
                   select bool_or(listed in (select gene from watched_gene))
                   from variant, unnest(listed_genes(genes)) listed where variation_id = s.variation_id
               ) is true as watched
    ) panels
    where unscorable(s.kind, s.review_status, s.summary) is null
      and not exists (select from outcome o where (o.model_id, o.scv) = (model.id, s.scv))
      and ((select genes is null from scope)
           or watched
           or (select bool_or(listed in (select unnest(genes) from scope))
               from variant, unnest(listed_genes(genes)) listed where variation_id = s.variation_id))
), numbered as (
    select model_id, scv, priority,
           (row_number() over (partition by model_id, priority order by variation_id, scv) - 1) / %(size)s as batch
    from due
), batch as (
    select *, nextval(pg_get_serial_sequence('job', 'id')) as job_id
    from (select distinct model_id, priority, batch from numbered order by model_id, priority, batch) batches
), jobs as (
    insert into job (id, kind, model_id, priority) overriding system value
    select job_id, 'score', model_id, priority from batch
)
insert into outcome (model_id, scv, status, job_id)
select model_id, scv, 'pending', job_id from numbered join batch using (model_id, priority, batch);

-- name: drop_empty_jobs
delete from job where kind = 'score' and not exists (select from outcome where job_id = job.id);

-- name: withdraw_waiting
-- Takes these variants' VUS out of the jobs that come after those of watched VUS, so that they can be queued anew.
delete from outcome
where status = 'pending'
  and job_id in (select id from job where kind = 'score' and mod(priority, %(next_model)s) > %(watched_vus_of_backfill)s)
  and scv in (select scv from ({variants}) chosen join submission using (variation_id) where label = 'VUS');

-- name: withdraw_unwanted
delete from outcome o
using submission s join variant v using (variation_id)
where o.scv = s.scv and o.job_id is not null
  and (select bool_or(listed in (select unnest(genes) from scope)) from unnest(listed_genes(v.genes)) listed) is not true
  and not exists (select from watched where watched.variation_id = s.variation_id);
