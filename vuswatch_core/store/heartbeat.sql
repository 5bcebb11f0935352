-- name: name_session
select set_config('application_name', %s, false);

-- name: end_sessions_of_silent_processes
-- Each process is held to its own lease, less the tenth that can pass before anyone looks. A session that only reads
-- is left alone unless it blocks another. One that writes is always ended, as others skip its rows instead of waiting.
with session as materialized (
    select pid, application_name, wait_event_type,
           max(query_start) over (partition by application_name) as last_heard,
           substring(application_name from '^vuswatch ([0-9]+\.[0-9]+)s ')::float as lease_seconds
    from pg_stat_activity
    where datname = current_database() and usename = session_user
), silent as materialized (
    select * from session where extract(epoch from now() - last_heard) > 0.9 * lease_seconds
)
select split_part(application_name, ' ', 4) as process, pg_terminate_backend(pid)
from silent
where pid in (select pid from pg_locks where locktype <> 'virtualxid' and mode <> 'AccessShareLock')
   or pid in (select unnest(pg_blocking_pids(pid)) from session where wait_event_type = 'Lock');
