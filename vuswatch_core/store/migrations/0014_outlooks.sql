-- Every candidate is in the prioritization table, with its outlook. The first use of the store computes them.

create table outlook_model (
    single boolean primary key default true check (single),
    fitted text,        -- the JSON of a model that was fitted at this site; null for the one that is shipped
    computed_with text  -- the fingerprint of the model behind the stored outlooks; null while there are none
);
insert into outlook_model default values;

-- A few numbers for each variant of a gene, as one packed array: a week reads most of them, and could not read so many rows.
create table gene_record (
    gene text collate "C" primary key,  -- '' holds the variants that have no one gene
    loss_established boolean not null,  -- its truncating variants show that loss of function causes disease
    sites bytea not null
);
alter table gene_record alter sites set storage external;

-- Every VUS and conflicting variant, whatever the model. `ranking` has a wider row for each direction, for those
-- with a vote or a rule reason. The columns that both have mean the same.
create table candidate (
    variation_id integer primary key,
    outlook_pathogenic real not null,  -- before the multipliers for summaries
    outlook_benign real not null,
    reason_pathogenic smallint not null,  -- see ranking/outlook_reasons.py
    reason_benign smallint not null,
    evidence_changed date,
    stars smallint not null,
    status text not null,
    calls integer[] not null,
    gene_set text collate "C" not null,
    gene text collate "C",
    consequence text collate "C",
    lof_doubt text
);
create index candidate_by_pathogenic on candidate (outlook_pathogenic desc nulls last, variation_id);
create index candidate_by_benign on candidate (outlook_benign desc nulls last, variation_id);
create index candidate_gene_set on candidate (gene_set);
create index candidate_gene on candidate (gene);
create index candidate_changed on candidate (evidence_changed);
create index candidate_stars on candidate (stars) where stars <> 1;
create index candidate_consequence on candidate (consequence) where consequence <> 'missense variant';
create index candidate_status on candidate (status) where status <> 'VUS';
create index candidate_lof_doubt on candidate (lof_doubt) where lof_doubt is not null;

alter table ranking add outlook real;  -- null for a variant that is not a candidate
create index ranking_by_outlook on ranking (model_id, direction, outlook desc nulls last, variation_id);

-- The prioritization table: the rows of `ranking`, and the candidates that have none there.
-- The branches have no conditions of their own, since only then can PostgreSQL merge their indexes in order.
drop view priority;
create view priority as
select p.variation_id, p.direction, p.status, p.stars, p.calls, p.score, p.votes, p.voters, p.standing, p.overruled_by,
       p.ratio, p.gene_set, p.gene, p.consequence, p.lof_doubt, p.first_flagged, p.evidence_changed, p.outlook,
       p.reasons as stored_reasons, p.expert_date,
       case when p.expert_date < today.release_date - 730 then p.reasons || 'expert_call_old'::text else p.reasons end as reasons
from (
    select true as in_ranking, model_id, variation_id, direction, outlook, status, stars, calls, gene_set, gene, consequence,
           lof_doubt, evidence_changed, score, votes, voters, standing, overruled_by, ratio, reasons, expert_date, first_flagged
    from ranking
    union all
    select false, (select id from active_model), variation_id, 'pathogenic'::text, outlook_pathogenic, status, stars, calls, gene_set,
           gene, consequence, lof_doubt, evidence_changed, null::real, '{}'::real[], '{}'::text[], null::real, null::text,
           null::real, '{}'::text[], null::date, null::date
    from candidate
    union all
    select false, (select id from active_model), variation_id, 'benign'::text, outlook_benign, status, stars, calls, gene_set,
           gene, consequence, lof_doubt, evidence_changed, null::real, '{}'::real[], '{}'::text[], null::real, null::text,
           null::real, '{}'::text[], null::date, null::date
    from candidate
) p, todays_release today
where p.model_id = (select id from active_model)
  and case when p.in_ranking
           then p.status in ('VUS', 'conflicting') or p.reasons <> '{}' or p.expert_date < today.release_date - 730
           else (select true from ranking r
                 where (r.variation_id, r.model_id, r.direction) = (p.variation_id, p.model_id, p.direction)) is null end;
