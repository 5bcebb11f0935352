-- name: due
-- Panels with decisions that the newest release, or one of their digests, has not been checked against.
select panel_id, (select max(id) from release) as release_id
from (
    select panel_id from decision where settled_in < (select max(id) from release)
    union
    select panel_id from digest where not settled
) unchecked
order by 1;

-- name: recheck_alerted
with checked as (update digest set settled = true where panel_id = %(panel)s and not settled returning id)
update decision set settled_in = 0
where panel_id = %(panel)s and variation_id in (select variation_id from alert where digest_id in (select id from checked));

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
-- Dismissed and snoozed variants that were alerted since, or have a submission that is not as it was seen. One that has
-- returned and awaits a decision is among them, since more reasons can come. Of its alerts, a change of status leads.
select d.variation_id, d.seen, d.returned_for, since.alerts,
       (select coalesce(jsonb_agg(s), '[]') from scored_submission s where s.variation_id = d.variation_id) as current
from decision d,
lateral (
    select array(
        select a.detail from alert a join digest on digest.id = a.digest_id
        where (a.panel_id, a.variation_id) = (d.panel_id, d.variation_id) and digest.created_at > d.decided_at
        order by a.status is distinct from a.former_status desc, a.digest_id desc
    ) as alerts
) since
where d.panel_id = %(panel)s and d.settled_in < %(release)s
  and (d.state in ('dismissed', 'snoozed') or d.returned_for is not null)
  and (since.alerts <> '{}' or exists (
      select from submission s
      where s.variation_id = d.variation_id and not exists (
          select from jsonb_to_recordset(d.seen) as old (scv text, term text, summary text, pmids text[])
          where old.scv = s.scv and old.term = s.term and old.pmids @> s.pmids and old.summary is not distinct from s.summary
      )
  ));

-- name: reopen
update decision set state = 'open', reason = null, snoozed_until = null, returned_for = %(news)s
where panel_id = %(panel)s and variation_id = %(variant)s;

-- name: mark_checked
update decision set settled_in = %(release)s
where panel_id = %(panel)s and settled_in < %(release)s and variation_id <> all(%(waiting)s::integer[]);
