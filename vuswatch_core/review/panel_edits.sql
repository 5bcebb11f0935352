-- name: record
insert into panel_edit (action_id, changed, former_rules, former_rows) values (%(action)s, %(changed)s, %(rules)s, %(rows)s);

-- name: forget_old_rows
update panel_edit set former_rows = null
where action_id in (
    select e.action_id from panel_edit e join action a on a.id = e.action_id
    where a.panel_id = %(panel)s and e.former_rows is not null
    order by e.action_id desc
    offset %(kept)s
);

-- name: edit
select a.undone_by, e.changed, e.former_rules, e.former_rows
from action a join panel_edit e on e.action_id = a.id
where a.panel_id = %(panel)s and a.id = %(action)s and a.verb = 'edit';

-- name: edits_since
-- Those that changed one of the given parts. An edit that came since and was undone again is left out, with its undoing.
select a.id, a.actor, a.verb, a.detail, a.note
from action a join panel_edit e on e.action_id = a.id
where a.panel_id = %(panel)s and a.id > %(action)s and e.changed && %(parts)s::text[] and a.undone_by is null
  and not exists (select from action undone where undone.undone_by = a.id and undone.id > %(action)s)
order by a.id;

-- name: formerly_named
select p.*
from panel_edit e join action a on a.id = e.action_id join panel p on p.id = a.panel_id
where lower(e.former_rules ->> 'name') = lower(%s)
order by a.id desc
limit 1;
