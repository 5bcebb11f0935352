-- name: gene_sets
-- This and the next two give arrays as text, which goes back into `passing` far faster than a long list would.
select case when %(gene)s::text[] <> '{}' then array(select gene_set from gene_set where gene = any(%(gene)s))::text end as gene_sets,
       (select id from active_model) as model;

-- name: watched
-- Variants that the panel decided on are kept among all its variants, whether or not it still watches them.
with kept as (
    select variation_id from current_decision
    where %(with_decided)s and panel_id = %(panel)s and (state <> 'open' or assignee is not null or returned_for is not null)
)
select array(table kept)::text as kept_variants,
       -- Where the genes that are asked for are all watched, this would add nothing, and would mislead the planner.
       case when (%(gene_sets)s::text[] <@ sets) is not true then sets::text end as watched_gene_sets,
       array(
           select variation_id from watched_variant where panel_id = %(panel)s
           union all
           select variation_id from kept
           where (select bool_or(listed in (select gene from watched_gene where panel_id = %(panel)s))
                  from variant, unnest(listed_genes(genes)) listed where variation_id = kept.variation_id) is not true
       )::text as watched_variants,
       array(select symbol from panel_entry where panel_id = %(panel)s and symbol is not null and %(sort)s = 'gene')::text as named_genes,
       array(
           select variation_id from current_decision
           where panel_id = %(panel)s
             and (%(state)s::text = 'open' and state <> 'open' or %(unassigned)s and assignee is not null)
       )::text as hidden_variants
from (select array(select gene_set from gene_set join watched_gene using (gene) where panel_id = %(panel)s) as sets offset 0) watched;

-- name: decided
select array(
    select variation_id from current_decision
    where panel_id = %(panel)s
      and (%(state)s::text in ('all', state) or %(state)s = 'returned' and returned_for is not null)
      and (%(assignee)s::text is null or lower(assignee) = lower(%(assignee)s))
)::text as decided_variants;

-- name: planner_settings
-- Fetching a row costs some forty times more than reading an index entry. When all the rows that pass are wanted,
-- turning plain index scans off makes PostgreSQL combine the filters' indexes before it fetches any row.
select set_config('cpu_tuple_cost', '0.2', true), set_config('enable_indexscan', %(in_index_order)s::text, true);

-- name: passing
-- The rows that pass the filters, within one section of the order (or in all, if the section is null).
-- PostgreSQL plans it for the values given, and so drops each condition, order and join that they don't ask for.
select p.variation_id, p.outlook
from priority p
left join active_pooled w on w.variation_id = p.variation_id,
lateral (select case %(direction)s when 'pathogenic' then w.pooled_score else w.pooled_benign end as score) pooled,
lateral (
    select case when %(threshold)s::real = 0.8::real then first_flagged
                when first_flagged is not null or p.score >= %(threshold)s::real
                then flagged_at_threshold(%(threshold)s::real, first_flagged, stored_reasons, standing, votes, voters) end as day
) flagged
where direction = %(direction)s
  and (%(gene_sets)s::text[] is null or gene_set = any(%(gene_sets)s))
  and (%(decided_variants)s::integer[] is null or p.variation_id = any(%(decided_variants)s))
  -- A panel watches the genes that it names. Told so twice, the planner would expect far too few rows.
  and (%(watched_gene_sets)s::text[] is null or %(section)s::text is not distinct from 'named_genes' and %(gene_sets)s is null
       or gene_set = any(%(watched_gene_sets)s)
       or %(watched_variants)s::integer[] <> '{}' and p.variation_id = any(%(watched_variants)s))
  and p.variation_id <> all(%(hidden_variants)s::integer[])
  and (%(consequence)s::text is null or consequence = %(consequence)s)
  and (%(status)s::text is null or status = %(status)s)
  and (%(stars)s::integer is null or stars >= %(stars)s)
  and (%(score)s::real is null or p.score >= %(score)s::real)
  and (%(pooled)s::real is null or pooled.score >= %(pooled)s::real)
  and (%(outlook)s::real is null or outlook >= %(outlook)s::real)
  and (%(points)s::smallint is null or points_towards >= %(points)s::smallint)
  and (%(flagged_since)s::date is null or flagged.day >= %(flagged_since)s)
  -- With a bare `=`, the planner expects next to no row, and works out every date before it sorts.
  and (%(flagged_on)s::date is null or coalesce(flagged.day = %(flagged_on)s, false))
  -- `flagged_from` is one of the two dates above. This follows from them,
  -- and lets indexes find the rows whose date at another threshold is worth working out.
  and (%(flagged_from)s::date is null or %(threshold)s::real = 0.8::real
       or first_flagged >= %(flagged_from)s::date
          and (%(threshold)s::real < 0.8::real or stored_reasons && %(every_reason)s::text[])
       or p.score >= %(threshold)s::real and evidence_changed >= %(flagged_from)s::date)
  and (%(changed_since)s::date is null or evidence_changed >= %(changed_since)s)
  and case when %(labs)s::integer is null then true
           when %(labs)s = 1 then p.score >= %(threshold)s::real
           else votes[2] >= %(threshold)s::real and votes[%(labs)s::integer] >= %(threshold)s::real end
  and case %(lof)s::text when 'hide' then lof_doubt is null when 'only' then lof_doubt is not null else true end
  and case when %(reason)s::text is null then true
           when %(reason)s = 'expert_call_old' then expert_date is not null and %(reason)s = any(reasons)
           else stored_reasons @> array[%(reason)s] end
  and case %(scored)s::boolean when true then p.score is not null when false then p.score is null else true end
  and (not %(with_vote_or_reason)s or votes <> '{}' or stored_reasons <> '{}' or expert_date is not null)
  and (%(changed_on)s::date is null or evidence_changed = %(changed_on)s)
  and (%(with_stars)s::smallint is null or stars = %(with_stars)s::smallint)
  and case %(section)s::text
          when 'two_high_labs' then votes[2] >= %(threshold)s::real and standing >= %(threshold)s::real
          when 'one_high_lab' then p.score >= %(threshold)s::real and (votes[2] >= %(threshold)s::real) is not true
                                   and (overruled_by is null or standing >= %(threshold)s::real)
          when 'not_high' then (standing >= %(threshold)s::real) is not true
          when 'high_score' then p.score >= %(threshold)s::real
          when 'low_or_no_score' then (p.score >= %(threshold)s::real) is not true
          when 'flagged' then flagged.day is not null
          when 'not_flagged' then flagged.day is null
          when 'with_points' then points_towards is not null
          when 'no_points' then points_towards is null
          when 'pooled' then pooled.score is not null
          when 'not_pooled' then w.variation_id is null
          when 'named_genes' then %(named_genes)s::text[] is null or gene = any(%(named_genes)s)
          when 'other_genes' then %(named_genes)s::text[] is not null and (gene = any(%(named_genes)s)) is not true
          else true
      end
order by
    case when %(sort)s::text = 'priority' and %(section)s is null then tier(standing, votes[2], %(threshold)s::real) end desc,
    case when %(sort)s = 'pooled' and %(section)s is null then pooled.score is null end,
    case when %(sort)s = 'pooled' and %(section)s is distinct from 'not_pooled' then pooled.score end desc,
    case when %(sort)s = 'points' and %(section)s is null then points_towards is null end,
    case when %(sort)s = 'points' and %(section)s is distinct from 'no_points' then points_towards end desc,
    case when %(sort)s = 'newest' then flagged.day when %(sort)s = 'changed' then evidence_changed end desc nulls last,
    case when %(sort)s = 'oldest' then flagged.day end,
    case when %(sort)s = 'stars' then stars end desc,
    case when %(sort)s = 'gene' and %(section)s is null then (gene = any(%(named_genes)s)) is not true end,
    case when %(sort)s = 'gene' then gene end,
    case when %(sort)s = 'priority' and %(section)s is null then case when standing >= %(threshold)s::real then p.score end
         when %(sort)s <> 'outlook' then p.score end desc nulls last,
    case when %(sort)s = 'outlook' then outlook
         when %(sort)s = 'priority' and %(section)s is null then case when (standing >= %(threshold)s::real) is not true then outlook end
         when %(sort)s <> 'priority' and %(scored)s is null then case when p.score is null then outlook end end desc nulls last,
    case when %(sort)s is not null then p.variation_id end
limit %(limit)s

-- name: release_dates
select distinct release_date from release order by release_date desc;

-- name: unranked
-- Variants that a panel decided on stay in its lists when they leave the table.
select variation_id
from unnest(coalesce(%(decided_variants)s::integer[], %(kept_variants)s::integer[])) decided (variation_id)
left join lateral (select * from known_variant k where k.variation_id = decided.variation_id limit 1) v using (variation_id)
where not exists (select from priority p where p.variation_id = v.variation_id and direction = %(direction)s)
  and (%(gene)s::text[] = '{}' or listed_genes(v.genes) && %(gene)s)
  and (%(consequence)s::text is null or consequence = %(consequence)s)
  and variation_id <> all(%(hidden_variants)s::integer[])
order by variation_id
limit %(limit)s

-- name: count_by_decision
select count(*) filter (where state = 'taken') as taken, count(*) filter (where state = 'snoozed') as snoozed,
       count(*) filter (where state = 'dismissed') as dismissed, count(returned_for) as returned
from current_decision
where panel_id = %(panel)s and variation_id = any(%(chosen)s::integer[]);

-- name: details
-- Of two columns with one name, the later is the one that is read.
select p.*, chosen.variation_id, %(direction)s::text as direction, coalesce(p.reasons, '{}') as reasons,
       case when %(threshold)s::real = 0.8::real then first_flagged
            when first_flagged is not null or p.score >= %(threshold)s::real
            then flagged_at_threshold(%(threshold)s::real, first_flagged, stored_reasons, standing, votes, voters) end as first_flagged,
       v.gene, v.name, v.consequence, v.rsid, v.grch38, v.grch37, v.clingen_id,
       (select json_agg(json_build_object(
                   'call', format('%%s: %%s (%%s)', submitter, classification, coalesce(to_char(last_evaluated, 'YYYY-MM-DD'), 'undated')),
                   'conditions', conditions, 'pmids', pmids
               ) order by last_evaluated desc nulls last, scv desc)
        from submission
        where variation_id = chosen.variation_id and kind = 'germline' and review_status <> 'flagged submission') as submissions,
       case %(direction)s when 'pathogenic' then w.pooled_score else w.pooled_benign end as pooled_score, w.pooled_reason,
       (select count(*) from unnest(p.votes) vote where vote >= %(threshold)s::real) as labs_high,
       (select case %(direction)s when 'pathogenic' then reason_pathogenic else reason_benign end
        from candidate where variation_id = chosen.variation_id) as outlook_reason,
       p.voters[1] as set_by, (select submitter from submission where scv = p.voters[1] collate "C") as set_by_submitter,
       (select release_date from todays_release),
       (select name from active_model) as model,
       coalesce(d.state, 'open') as state, d.assignee, d.reason as dismissed_because, d.snoozed_until,
       coalesce(d.returned_for, '{}') as returned_for
from unnest(%(chosen)s::integer[]) with ordinality chosen (variation_id, place)
left join lateral (select * from priority where variation_id = chosen.variation_id and direction = %(direction)s limit 1) p on true
left join active_pooled w on w.variation_id = chosen.variation_id
left join lateral (select * from known_variant where variation_id = chosen.variation_id limit 1) v on true
left join current_decision d on d.panel_id = %(panel)s and d.variation_id = chosen.variation_id
order by place;

-- name: submissions
select * from scored_submission where variation_id = %s;

-- name: histogram
-- The whole table's branch can use the indexes. PostgreSQL drops the branch that is not asked for.
select least(floor(score::numeric * %(bins)s), %(bins)s - 1)::integer as bin, count(*) as variants
from (
    select * from ranking where %(percent)s::real = 100
    union all
    select * from ranking tablesample system (%(percent)s) repeatable (0) where %(percent)s::real < 100
) ranking
where model_id = %(model)s and direction = %(direction)s and score is not null
  and (%(gene_sets)s::text[] is null or gene_set = any(%(gene_sets)s))
  and (%(watched_gene_sets)s::text[] is null
       or gene_set = any(%(watched_gene_sets)s) or variation_id = any(%(watched_variants)s::integer[]))
group by bin;

-- name: table_size
select reltuples as rows from pg_class where oid = 'ranking'::regclass;
