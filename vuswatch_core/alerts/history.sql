-- name: next_id
select nextval(pg_get_serial_sequence('digest', 'id')) as id;

-- name: insert
insert into digest (id, panel_id, kind, key, release_date, model, headline, notes) overriding system value
values (%(digest)s, %(panel)s, %(kind)s, %(key)s, (select release_date from last_release), (select name from active_model),
        %(headline)s, %(notes)s)
on conflict (panel_id, key) do nothing;

-- name: fill
insert into alert
select filled.*
from jsonb_array_elements(%(rows)s) with ordinality given (fields, position),
     jsonb_populate_record(null::alert, fields || jsonb_build_object(
         'digest_id', %(digest)s, 'panel_id', %(panel)s, 'position', given.position
     )) filled;

insert into counted_change
select filled.*
from jsonb_array_elements(%(counted)s) with ordinality given (fields, position),
     jsonb_populate_record(null::counted_change, fields || jsonb_build_object(
         'digest_id', %(digest)s, 'panel_id', %(panel)s, 'position', given.position
     )) filled;

insert into outbox (digest_id, channel_id) select %(digest)s, id from channel where panel_id = %(panel)s;

-- name: digests
select d.id, panel.name as panel, d.kind, d.release_date, d.model, d.headline, d.notes, d.created_at,
       (select count(*) from alert where digest_id = d.id) as alerts,
       (select count(*) from outbox where digest_id = d.id and delivered_at is null) as undelivered
from digest d join panel on panel.id = d.panel_id
where (%(panel)s::integer is null or d.panel_id = %(panel)s) and (%(id)s::numeric is null or d.id = %(id)s)
order by d.id desc
limit %(limit)s;

-- name: alerts
select panel.name as panel, d.release_date, a.variation_id, a.gene, a.name, a.reason, a.reasons, a.detail, a.score, a.scv,
       a.sentences, a.former_status, a.status, a.moved_by, a.direction, a.listed, a.digest_id, a.position
from alert a join digest d on d.id = a.digest_id join panel on panel.id = a.panel_id
where (%(panel)s::integer is null or a.panel_id = %(panel)s) and (%(digest)s::integer is null or a.digest_id = %(digest)s)
order by a.digest_id desc, a.position
limit %(limit)s;

-- name: counted
select variation_id, gene, name, reason, reasons, detail, score, scv, sentences, former_status, status, moved_by, direction,
       listed, digest_id, row_number() over (order by position) as position
from counted_change
where digest_id = %s and tally = %s
order by counted_change.position;
