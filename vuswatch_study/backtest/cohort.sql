-- name: drop_non_candidates
-- Variants whose calls all agree on P/LP or on B/LB can't be candidates, so their summaries need no score.
delete from outcome where scv in (
    select scv from submission where variation_id in (
        select variation_id from submission group by variation_id having min(label) = max(label) and min(label) <> 'VUS'
    )
);

-- name: candidates
select s.variation_id, scv, submitter, org_id, kind, term, label, review_status, stars, last_evaluated, pmids, summary,
       v.name, v.consequence, pooled_score, pooled_benign, listed.listed
from submission s
join variant v using (variation_id)
left join active_pooled using (variation_id)
left join (
    select variation_id,
           json_object_agg(direction, json_build_object('score', score, 'tier', tier(standing, votes[2], 0.8))) as listed
    from priority group by variation_id
) listed using (variation_id)
where (select genes is null from scope) or listed_genes(v.genes) && (select genes from scope)
order by s.variation_id

-- name: calls
select variation_id, scv, submitter, org_id, kind, term, label, review_status, stars, last_evaluated
from submission order by variation_id

-- name: merges
select former_variation_id as former, variation_id from change where 'variation_id' = any(fields)
union all
select unnest(replaces), variation_id from variant where replaces <> '{}';
