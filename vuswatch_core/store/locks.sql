-- name: hold
select pg_advisory_xact_lock(%s, %s);

-- name: hold_shared
select pg_advisory_xact_lock_shared(%s, %s);

-- name: waits
-- The application name of one of our sessions ends in its process, as PID@HOST.
with session as materialized (
    select pid, application_name, wait_event_type from pg_stat_activity where datname = current_database()
)
select case when starts_with(holder.application_name, 'vuswatch ')
            then 'process ' || split_part(holder.application_name, ' ', 4)
            else concat_ws(' ', 'PostgreSQL session', holder.pid, '(' || nullif(holder.application_name, '') || ')')
       end as holder,
       case when wanted.classid::bigint = %(namespace)s then wanted.objid::integer end as lock
from session waiter
join pg_locks wanted on wanted.pid = waiter.pid and wanted.waitstart < now() - make_interval(secs => %(seconds)s)
join session holder on holder.pid = any(pg_blocking_pids(waiter.pid))
where exists (select from session where wait_event_type = 'Lock')  -- spares most calls the reading of pg_locks
  and starts_with(
      waiter.application_name, case when %(ours_only)s then current_setting('application_name') else 'vuswatch ' end
  );
