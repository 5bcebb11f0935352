-- name: track_scoring_outage
-- A job that has an error and no failure was postponed by an outage.
with held_up as (
    select exists (
        select from job
        where kind = 'score' and state = 'pending' and error is not null and failures = 0
          and model_id = (select id from active_model)
    ) as now
), ended as (
    delete from scoring_outage where not (select now from held_up)
)
insert into scoring_outage (single) select true from held_up where now on conflict do nothing;

-- name: due
with failing as (
    select failing_since, last_error from update_health where failures >= %(failed_checks)s
), trouble as (
    select 'failed' as kind, failing_since as since, failing_since::date as day, last_error as error, null::integer as release_id
    from failing
    -- A release that was loaded by hand ends it.
    where not exists (select from last_release where loaded_at > (select last_check_at from update_health))
    union all
    -- An old release that has only just been loaded, as from the archive, is not late until a newer was looked for.
    select 'late', loaded_at, day, null, null
    from last_release r, least(release_date, loaded_at::date) as day
    where day < current_date - %(late)s and not exists (select from failing)
      and (loaded_at < now() - interval '1 day'
           or exists (select from update_check where result = 'nothing_new' and checked_at > r.loaded_at))
    union all
    select 'unscored', loaded_at, release_date, null, id
    from release where not partial and not baseline and loaded_at < now() - %(unscored)s * interval '1 day'
    union all
    select 'no_model', since, since::date, null, null from scoring_outage where since < now() - %(no_model)s
), keyed as (
    select distinct on (panel.id, kind) panel.id as panel_id, trouble.*,
           concat_ws(' ', kind, extract(epoch from since), floor(extract(epoch from now() - began) / 604800)) as key
    from trouble
    cross join lateral (select case kind when 'late' then (day + %(late)s + 1)::timestamptz else since end as began) start
    join panel on release_id is null or release_id > reported_release
    order by panel.id, kind, since
)
select * from keyed where not exists (select from digest d where (d.panel_id, d.key) = (keyed.panel_id, keyed.key));

-- name: all_clear_due
-- For each panel's last FAILED notice of each kind, once the trouble has ended. After a week it is no longer worth saying.
with told as (
    select distinct on (panel_id, trouble) panel_id, trouble, 'clear ' || id as key, created_at
    from digest, split_part(key, ' ', 1) as trouble
    where kind = 'notice' and trouble in ('failed', 'no_model')
    order by panel_id, trouble, id desc
)
select panel_id, trouble, key from told
where case trouble
          when 'failed' then (select failures < %(failed_checks)s from update_health) and now() - interval '7 days' < (
              select min(checked_at) from update_check where result <> 'failed' and checked_at > told.created_at
          )
          else not exists (select from scoring_outage)
      end
  and not exists (select from digest d where (d.panel_id, d.key) = (told.panel_id, told.key));
