-- name: panels
select * from panel where literature or not %s order by id;

-- name: start_round
with queues as (
    select md5(concat_ws('/',
        (select id from active_model),
        (select max(id) from release),
        (select genes from scope),
        (select string_agg(concat_ws(' ', id, threshold, literature), ',' order by id) from panel),
        (select sum(hashtext(panel_id || gene)) from watched_gene),
        (select sum(hashtext(panel_id || ' ' || variation_id)) from watched_variant)
    )) as stamp
)
update queue_round r
set stamp = queues.stamp, repeat_at = coalesce(now() + make_interval(secs => %(repeat)s), 'infinity')
from queues
where kind = %(kind)s and paused_until <= now() and (r.stamp <> queues.stamp or repeat_at <= now())
  and not exists (
      select from job
      where state = 'pending' and (job.kind = r.kind or job.kind = 'score' and model_id = (select id from active_model))
  );

-- name: end_round
update queue_round
set repeat_at = case when %(again)s then now() else repeat_at end,
    paused_until = now() + make_interval(secs => %(pause)s)
where kind = %(kind)s;
