-- A summary's ACMG codes. Stored summaries gain them when the new sentence filter reads them.
alter table outcome add codes jsonb, add suspects_pathogenic boolean;

-- What a submission reports outside its prose. A stored one gains it when its record is read again.
alter table submission_part add observations jsonb;
alter table submission add observations jsonb;

create or replace view scored_submission as
select s.scv, s.version, s.variation_id, s.submitter, s.org_id, s.kind, s.classification, s.term, s.label, s.review_status,
       s.stars, s.last_evaluated, s.summary, s.conditions, s.inheritance, s.pmids, s.submitted_gene, s.replaces, s.record,
       s.added_in, s.changed_in,
       coalesce(unscorable(s.kind, s.review_status, s.summary), o.status, 'out_of_scope') as status,
       o.p_pathogenic, o.p_uncertain, o.p_benign, o.cut, o.sentences, o.template_id,
       o.codes, o.suspects_pathogenic, s.observations
from submission s
left join outcome o on o.scv = s.scv and o.model_id = (select id from active_model);

-- Labs cite many papers by first author and year alone.
alter table literature_paper add first_author text;

-- The table's rows gain their points with their summaries' codes.
alter table ranking add points smallint, add points_towards smallint;
create index ranking_by_points on ranking (model_id, direction, points_towards desc, score desc nulls last)
    where points_towards is not null;

create or replace view priority as
select p.variation_id, p.direction, p.status, p.stars, p.calls, p.score, p.votes, p.voters, p.standing, p.overruled_by,
       p.ratio, p.gene_set, p.gene, p.consequence, p.lof_doubt, p.first_flagged, p.evidence_changed, p.outlook,
       p.reasons as stored_reasons, p.expert_date,
       case when p.expert_date < today.release_date - 730 then p.reasons || 'expert_call_old'::text else p.reasons end as reasons,
       p.points, p.points_towards
from (
    select true as in_ranking, model_id, variation_id, direction, outlook, status, stars, calls, gene_set, gene, consequence,
           lof_doubt, evidence_changed, score, votes, voters, standing, overruled_by, ratio, reasons, expert_date, first_flagged,
           points, points_towards
    from ranking
    union all
    select false, (select id from active_model), variation_id, 'pathogenic'::text, outlook_pathogenic, status, stars, calls, gene_set,
           gene, consequence, lof_doubt, evidence_changed, null::real, '{}'::real[], '{}'::text[], null::real, null::text,
           null::real, '{}'::text[], null::date, null::date, null::smallint, null::smallint
    from candidate
    union all
    select false, (select id from active_model), variation_id, 'benign'::text, outlook_benign, status, stars, calls, gene_set,
           gene, consequence, lof_doubt, evidence_changed, null::real, '{}'::real[], '{}'::text[], null::real, null::text,
           null::real, '{}'::text[], null::date, null::date, null::smallint, null::smallint
    from candidate
) p, todays_release today
where p.model_id = (select id from active_model)
  and case when p.in_ranking
           then p.status in ('VUS', 'conflicting') or p.reasons <> '{}' or p.expert_date < today.release_date - 730
           else (select true from ranking r
                 where (r.variation_id, r.model_id, r.direction) = (p.variation_id, p.model_id, p.direction)) is null end;
