-- name: sample
-- Laboratories come before expert panels, since it is their summaries that vote.
with drawn as (
    select scv
    from submission
    where label = %(label)s and review_status <> %(flagged)s and octet_length(summary) >= %(shortest)s
    order by stars >= %(expert_stars)s, md5(scv)
    limit %(most)s
)
select summary as text, coalesce(variant.gene, submitted_gene) as gene, submitter as lab,
       stars >= %(expert_stars)s as expert, scv, variation_id::text,
       extract(year from last_evaluated)::integer as year
from drawn
join submission using (scv)
left join variant using (variation_id)
order by scv;
