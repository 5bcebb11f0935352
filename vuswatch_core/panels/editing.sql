-- name: insert
-- What was loaded before a panel existed is its backlog, not news.
insert into panel (name, reported_release) select %s, coalesce(max(id), 0) from release;

-- name: update
update panel
set name = %(name)s, threshold = coalesce(%(threshold)s, threshold), literature = coalesce(%(literature)s, literature)
where id = %(panel)s;

-- name: set_organisation
update panel set organisation = %s, org_id = %s, org_name = null, org_scv = null where id = %s;

-- name: set_entries
-- An entry that stays keeps its `since`, and with it the changes that are yet to be reported.
with listed as (
    select * from jsonb_to_recordset(%(entries)s) as entry (kind text, key text, text text)
), dropped as (
    delete from panel_entry e
    where panel_id = %(panel)s and not exists (select from listed where (listed.kind, listed.key) = (e.kind, e.key))
    returning *
), remembered as (
    insert into dropped_entry
    select panel_id, case when kind = 'gene' then key end, variation_ids, since from dropped
)
insert into panel_entry (panel_id, kind, key, text, since)
select %(panel)s, kind, key, text, (select coalesce(max(id), 0) from release) from listed
on conflict do nothing;
analyze panel_entry (panel_id, kind, key);

-- name: remove
delete from watched_gene where panel_id = %(panel)s;
delete from watched_variant where panel_id = %(panel)s;
delete from panel where id = %(panel)s;
