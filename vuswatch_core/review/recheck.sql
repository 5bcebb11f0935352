-- name: due
-- Panels with decisions that the newest release has not been checked against.
select distinct panel_id, (select max(id) from release) as release_id
from decision where settled_in < (select max(id) from release) order by 1;

-- name: merged
select variation_id as former, heir(variation_id) as heir
from decision
where panel_id = %(panel)s and settled_in < %(release)s and heir(variation_id) <> variation_id
order by 1;

-- name: move_to_merged_variant
-- If both variants have a decision, one is kept: a taken one first, then any that is not open, then the later.
delete from decision where panel_id = %(panel)s and variation_id = (
    select variation_id from decision where panel_id = %(panel)s and variation_id in (%(former)s, %(heir)s)
    order by state = 'taken' desc, state <> 'open' desc, decided_at desc, variation_id
    offset 1
);
update decision set variation_id = %(heir)s where panel_id = %(panel)s and variation_id = %(former)s;
update decision set settled_in = 0 where panel_id = %(panel)s and variation_id = %(heir)s;
update action_variant v set variation_id = %(heir)s
from action a where a.id = v.action_id and a.panel_id = %(panel)s and v.variation_id = %(former)s;

-- name: changed_since_decided
-- Dismissed and snoozed variants with a submission that is not as it was seen, and all their submissions.
select d.variation_id, d.seen,
       (select jsonb_agg(s) from scored_submission s where s.variation_id = d.variation_id) as current
from decision d
where d.panel_id = %(panel)s and d.settled_in < %(release)s and d.state in ('dismissed', 'snoozed')
  and exists (
      select from submission s
      where s.variation_id = d.variation_id and not exists (
          select from jsonb_to_recordset(d.seen) as old (scv text, term text, summary text, pmids text[])
          where old.scv = s.scv and old.term = s.term and old.pmids @> s.pmids and old.summary is not distinct from s.summary
      )
  );

-- name: reopen
update decision set state = 'open', reason = null, snoozed_until = null, returned_for = %(news)s
where panel_id = %(panel)s and variation_id = %(variant)s;

-- name: mark_checked
update decision set settled_in = %(release)s
where panel_id = %(panel)s and settled_in < %(release)s and variation_id <> all(%(waiting)s::integer[]);
