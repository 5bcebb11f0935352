-- name: settings
-- The whole table is joined and sorted, and a connection's usual memory would do that in many pieces.
set local work_mem = '128MB';

-- name: records
-- First the variants that can't be written, whose `chromosome` is null; then the others, in the order of the genome.
-- Each column after `alt` is the INFO field that vcf.py describes under the same name.
with figures as not materialized (
    select *, array_to_string(reasons, '&') as reason_codes,
           case when score >= %(threshold)s::real then (select count(*) from unnest(votes) vote where vote >= %(threshold)s::real)
                when score is not null then 0 end as labs_high
    from priority
    where %(chosen)s::integer[] is null or variation_id = any(%(chosen)s)
), vus_calls as (
    -- A VUS call whose summary is scored has no vote if an expert panel made it, or if its lab has since made another.
    select variation_id, string_agg(distinct case status when 'scored' then 'no_vote' else status end, '&') as statuses
    from scored_submission
    where label = 'VUS' and status <> 'not_germline' and (%(chosen)s::integer[] is null or variation_id = any(%(chosen)s))
    group by variation_id
)
select case when is_allele and ref <> alt and chromosome = any(%(chromosomes)s::text[]) then chromosome end as chromosome,
       case when is_allele then split_part(place, '-', 2)::integer end as position, variation_id, ref, alt,
       variation_id as id, v.gene, coalesce(p.status, b.status) as status, coalesce(p.stars, b.stars) as stars,
       case when p.score is not null then null
            when coalesce(p.status, b.status) not in ('VUS', 'conflicting') then 'not_uncertain'
            else coalesce(vus_calls.statuses, 'no_vus_call') end as no_score,
       coalesce(p.lof_doubt, b.lof_doubt) as lof_doubt, coalesce(p.points, b.points) as points,
       p.score, p.outlook, p.labs_high, w.pooled_score as pooled, p.ratio, p.voters[1] as set_by, p.overruled_by,
       nullif(p.reason_codes, '') as reasons,
       b.score as benign_score, b.outlook as benign_outlook, b.labs_high as benign_labs_high, w.pooled_benign as benign_pooled,
       b.ratio as benign_ratio, b.voters[1] as benign_set_by, b.overruled_by as benign_overruled_by,
       nullif(b.reason_codes, '') as benign_reasons
from (select * from figures where direction = 'pathogenic') p
full join (select * from figures where direction = 'benign') b using (variation_id)
left join (
    select variation_id, gene, place, split_part(place, '-', 1) as chromosome, split_part(place, '-', 3) as ref,
           split_part(place, '-', 4) as alt, place ~ '^[^-]+-[1-9][0-9]{0,8}-[ACGTN]+-[ACGTN]+$' as is_allele
    from variant, lateral (select case %(build)s when 'GRCh38' then grch38 else grch37 end as place) on_build
    where %(chosen)s::integer[] is null or variation_id = any(%(chosen)s)
) v using (variation_id)
left join active_pooled w using (variation_id)
left join vus_calls using (variation_id)
order by case when is_allele and ref <> alt then array_position(%(chromosomes)s, chromosome collate "default") end nulls first,
         position, variation_id
