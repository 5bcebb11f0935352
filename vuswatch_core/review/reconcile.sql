-- name: variants
select v.variation_id, v.gene, v.name, p.score, p.outlook, d.state as decision, d.assignee
from known_variant v
left join (
    select variation_id, score, outlook from priority where variation_id = any(%(ids)s::integer[]) and direction = 'pathogenic'
) p using (variation_id)
left join current_decision d on d.panel_id = %(panel)s and d.variation_id = v.variation_id
where v.variation_id = any(%(ids)s::integer[]);

-- name: submissions
-- The columns between the first and the last are those of a Call, in its order.
select variation_id, scv, submitter, org_id, kind, term, label, review_status, stars, last_evaluated, changed_in
from submission
where variation_id = any(%(ids)s::integer[]);

-- name: weekly_releases
-- Those whose date says when their changes reached ClinVar.
select id, release_date from release where not baseline and not partial;

-- name: marks
-- A mark stands until its action is undone, or until an action that itself stands has ended it.
select m.id, m.row_id, m.key, m.variation_id, m.case_digests, m.cell_digests, m.seen, a.actor, a.at::date as day, a.note
from row_mark m
join action a on a.id = m.action_id
left join action ending on ending.id = m.ended_by and ending.undone_by is null
where a.panel_id = %(panel)s and a.undone_by is null and ending.id is null
order by m.id;

-- name: changed_since
select variation_id from change
where release_id > %(as_of)s::bigint
  and (variation_id = any(%(ids)s::integer[]) or former_variation_id = any(%(ids)s::integer[]))
limit 1;

-- name: marked_since
select a.actor, a.verb, a.detail, a.note
from action a
where a.panel_id = %(panel)s and a.id > %(action)s and a.undone_by is null
  and exists (select from row_mark m where a.id in (m.action_id, m.ended_by) and m.row_id = any(%(rows)s::text[]))
order by a.id;

-- name: end_marks
update row_mark set ended_by = %(action)s where id = any(%(marks)s::bigint[]);

-- name: add_mark
insert into row_mark (action_id, row_id, key, variation_id, case_digests, cell_digests, seen)
values (%(action)s, %(row_id)s, %(key)s, %(variation_id)s, %(case_digests)s, %(cell_digests)s, %(seen)s);
