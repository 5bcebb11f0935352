-- name: listed
select c.id, c.kind, c.label, count(o.id) as undelivered, (array_agg(o.error order by o.id))[1] as error
from channel c left join outbox o on o.channel_id = c.id and o.delivered_at is null
where c.panel_id = %s
group by c.id
order by c.id;

-- name: add
insert into channel (panel_id, kind, label, url, secret) values (%(panel)s, %(kind)s, %(label)s, %(url)s, %(secret)s)
on conflict (panel_id, url) do update
set kind = excluded.kind, label = excluded.label, secret = coalesce(nullif(excluded.secret, ''), channel.secret),
    one_signature = channel.one_signature and coalesce(excluded.secret, '') in ('', channel.secret)
returning id, kind, label;

-- name: adopt
-- A channel that replaces a broken one gets what that never delivered.
update outbox set channel_id = %(channel)s, attempts = 0, next_attempt_at = now(), error = null
where id in (
    select min(o.id) from outbox o join digest d on d.id = o.digest_id
    where d.panel_id = %(panel)s and o.channel_id is null and o.delivered_at is null
      and not exists (select from outbox had where (had.digest_id, had.channel_id) = (d.id, %(channel)s))
    group by d.id
);

-- name: stored
select * from channel where panel_id = %s order by id;

-- name: remove
delete from channel where panel_id = %s and id = %s;

-- name: remove_others
delete from channel where panel_id = %s and url <> all(%s);
