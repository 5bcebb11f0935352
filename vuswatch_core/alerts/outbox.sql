-- name: due_channels
-- Those with a message that is due, and that nobody is sending to.
select * from channel c
where id in (select channel_id from outbox where delivered_at is null and next_attempt_at <= now())
  and not exists (
      select from pg_locks
      where locktype = 'advisory' and classid = 'outbox'::regclass and objid = c.id
        and database = (select oid from pg_database where datname = current_database())
  )
order by random()
limit %s;

-- name: was_due
select exists (select from outbox where delivered_at is null and channel_id is not null and next_attempt_at <= %s) as due;

-- name: lock
select pg_try_advisory_lock('outbox'::regclass::integer, %s) as held;

-- name: due
select * from outbox where channel_id = %s and delivered_at is null and next_attempt_at <= now() order by id;

-- name: begin
-- An attempt counts as failed until it ends, in case its process is killed. The wait doubles from 5 s to an hour.
update outbox
set attempts = attempts + 1, error = 'the attempt has not ended',
    next_attempt_at = now() + least(5 * 2 ^ least(attempts, 10), 3600) * interval '1 second'
where id = %s and channel_id = %s;

-- name: end
update outbox
set error = %(error)s, delivered_at = case when %(error)s::text is null then now() end,
    next_attempt_at = now() + least(5 * 2 ^ least(attempts - 1, 10), 3600) * interval '1 second'
where id = %(id)s;

-- name: listed
select o.id, panel.name as panel, o.digest_id, d.release_date, c.kind, c.label as channel, o.attempts, o.delivered_at,
       case when o.delivered_at is null and c.id is not null then o.next_attempt_at end as next_attempt_at,
       case when o.delivered_at is null and c.id is null then 'its channel was removed: it waits for the next one added'
            else o.error end as error
from outbox o
join digest d on d.id = o.digest_id
join panel on panel.id = d.panel_id
left join channel c on c.id = o.channel_id
where (%(panel)s::integer is null or panel.id = %(panel)s) and (%(all)s or o.delivered_at is null)
order by o.id desc
limit %(limit)s;

-- name: retry_now
update outbox set next_attempt_at = now()
where delivered_at is null and (%(panel)s::integer is null or digest_id in (select id from digest where panel_id = %(panel)s));

-- name: undelivered
select c.label as channel, count(*) as digests, (array_agg(o.error order by o.id desc))[1] as error,
       min(o.next_attempt_at) as next_attempt_at
from channel c join outbox o on o.channel_id = c.id and o.delivered_at is null and o.error is not null
where c.panel_id = %s
group by c.id
order by c.id;
