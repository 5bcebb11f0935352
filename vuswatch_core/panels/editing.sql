-- name: insert
-- What was loaded before a panel existed is its backlog, not news.
insert into panel (name, reported_release) select %s, coalesce(max(id), 0) from release;

-- name: update
update panel
set name = %(name)s, threshold = coalesce(%(threshold)s, threshold), literature = coalesce(%(literature)s, literature)
where id = %(panel)s;

-- name: set_organisation
update panel set organisation = %s, org_id = %s, org_name = null, org_scv = null where id = %s;

-- name: matches
select kind, key, gene, variation_ids from panel_entry where panel_id = %s;

-- name: delete_rows
delete from panel_row where panel_id = %s;

-- name: copy_rows
copy panel_row (panel_id, position, list, kind, key, text, problem, source, line, cells) from stdin

-- name: set_entries
-- An entry that stays keeps its `since`, and with it the changes that are yet to be reported.
analyze panel_row (panel_id, kind, key);
with dropped as (
    delete from panel_entry e
    where panel_id = %(panel)s
      and not exists (select from panel_row r where (r.panel_id, r.kind, r.key) = (e.panel_id, e.kind, e.key))
    returning *
)
insert into dropped_entry (panel_id, gene, variation_ids, since) select panel_id, gene, variation_ids, since from dropped;

insert into panel_entry (panel_id, kind, key, text, since, outcome, note)
select distinct on (kind, key) panel_id, kind, key, text, (select coalesce(max(id), 0) from release),
       case when kind = 'unreadable' then 'not_understood' else 'not_in_clinvar' end, problem
from panel_row where panel_id = %(panel)s
order by kind, key, position
on conflict do nothing;
analyze panel_entry (panel_id, kind, key);

-- name: has_decisions
select exists (select from decision where panel_id = %(panel)s)
       or exists (select from row_mark m join action a on a.id = m.action_id where a.panel_id = %(panel)s) as any;

-- name: remove
delete from watched_gene where panel_id = %(panel)s;
delete from watched_variant where panel_id = %(panel)s;
delete from panel where id = %(panel)s;
