-- name: record
-- An entry of the audit trail, which keeps the decisions that it is about to replace.
with made as (
    insert into action (panel_id, actor, verb, detail, note)
    values (%(panel)s, %(actor)s, %(verb)s, %(detail)s, %(note)s)
    returning id
), listed as (
    insert into action_variant
    select made.id, v, v, (select to_jsonb(d) from decision d where d.panel_id = %(panel)s and d.variation_id = v)
    from made, unnest(%(ids)s::integer[]) v
)
select id from made;

-- name: unknown
-- A variant that ClinVar has withdrawn can still be decided on, as a digest's row for it may call for.
select v from unnest(%(ids)s::integer[]) v
where not exists (select from submission s where s.variation_id = v)
  and not exists (select from withdrawn_variant where variation_id = v)
  and not exists (select from decision d where d.panel_id = %(panel)s and d.variation_id = v);

-- name: changed_since
select variation_id from submission where variation_id = any(%(ids)s::integer[]) and changed_in > %(as_of)s::bigint;

-- name: decided_since
-- People's decisions on these variants after a given action. One that was undone again is left out, with its undoing.
select a.actor, a.verb, a.detail, a.note, coalesce(k.name, 'variant ' || v.variation_id) as subject
from action a
join action_variant v on v.action_id = a.id
left join known_variant k on k.variation_id = v.variation_id
left join action undone on undone.undone_by = a.id
where a.panel_id = %(panel)s and a.id > %(action)s and v.variation_id = any(%(ids)s::integer[]) and a.undone_by is null
  and coalesce(undone.verb, a.verb) in ('take', 'assign', 'dismiss', 'snooze', 'reopen')
  and (undone.id is null or undone.id <= %(action)s)
order by a.id, v.variation_id;

-- name: ensure
insert into decision (panel_id, variation_id) select %(panel)s, unnest(%(ids)s::integer[])
on conflict do nothing;

-- name: assign
update decision set assignee = %(assignee)s, decided_at = now()
where panel_id = %(panel)s and variation_id = any(%(ids)s);

-- name: set_state
-- `seen` keeps the submissions as the curator saw them, so that new evidence can be recognised later.
update decision d
set state = %(state)s, reason = %(reason)s, snoozed_until = %(until)s, returned_for = null, decided_at = now(),
    assignee = coalesce(%(assignee)s, assignee, %(taker)s),
    seen = (
        select coalesce(jsonb_agg(s), '[]')
        from (
            select scv, submitter, org_id, term, pmids, summary from submission
            where variation_id = d.variation_id and review_status <> 'flagged submission'
        ) s
    )
where panel_id = %(panel)s and variation_id = any(%(ids)s);

-- name: action
select a.*, array(select distinct variation_id from action_variant where action_id = a.id) as ids
from action a
where panel_id = %(panel)s
  and (id = %(action)s or %(action)s::bigint is null and actor = %(actor)s and undone_by is null and verb = any(%(verbs)s))
order by id desc
limit 1;

-- name: later_action
-- The latest action that still stands and has changed one of this action's variants since.
-- An automatic return is nobody's decision, and `restore` keeps its reasons.
-- Marks on a list's rows and decisions on variants don't get in each other's way.
select a.id, a.actor, a.verb, later.variation_id
from action_variant mine
join action_variant later on later.variation_id = mine.variation_id and later.action_id > mine.action_id
join action a on a.id = later.action_id
where mine.action_id = %(action)s and a.panel_id = %(panel)s and a.undone_by is null
  and a.verb not in ('comment', 'undo', 'return')
  and (a.verb in ('mark', 'unmark')) = %(of_rows)s
order by a.id desc
limit 1;

-- name: restore
-- What is restored is checked again, since releases may have come in between.
-- A variant that has returned since, and would be open anyway, stays among the returned.
update decision d
set state = coalesce(b.state, 'open'), assignee = b.assignee, reason = b.reason, snoozed_until = b.snoozed_until,
    returned_for = coalesce(case when coalesce(b.state, 'open') = 'open' then d.returned_for end, b.returned_for),
    seen = case when coalesce(b.state, 'open') = 'open' and d.returned_for is not null then d.seen else coalesce(b.seen, '[]') end,
    decided_at = coalesce(b.decided_at, now()),
    settled_in = 0
from action_variant v, jsonb_populate_record(null::decision, v.before) b
where v.action_id = %(action)s and d.panel_id = %(panel)s and d.variation_id = v.variation_id;

-- name: trail
select a.id, a.at, a.actor, a.verb, a.detail, a.note, a.undone_by,
       array(select distinct variation_id from action_variant where action_id = a.id order by 1) as variation_ids
from action a
where a.panel_id = %(panel)s
  and (%(variant)s::integer is null or a.id in (select action_id from action_variant where variation_id = %(variant)s))
  and (%(action)s::bigint is null or a.id = %(action)s)
order by a.id desc
limit %(limit)s offset %(offset)s;

-- name: variant_names
select variation_id, gene, name from unnest(%s::integer[]) variation_id left join known_variant using (variation_id);

-- name: last_action
select coalesce(max(id), 0) as id from action where panel_id = %s;

-- name: current
select state, assignee, reason, snoozed_until, returned_for, decided_at
from current_decision where panel_id = %s and variation_id = %s;

-- name: tally
select state, count(*) as variants, count(returned_for) as returned from current_decision where panel_id = %s group by state;

-- name: count
select count(*) from action where panel_id = %s;

-- name: mark_undone
update action set undone_by = %s where id = %s;

-- name: latest_release
select coalesce(max(id), 0) as id from release;

-- name: lock
select pg_advisory_xact_lock('decision'::regclass::integer, %s);

-- name: panel_name
select (select name from panel where id = %s);
