-- name: drop_non_candidates
-- Their summaries need no score.
delete from outcome where scv in (
    select scv from submission s where not exists (select from candidate where variation_id = s.variation_id)
);

-- name: table
select variation_id, tier(standing, votes[2], %(threshold)s::real), score, standing,
       case direction when 'pathogenic' then pooled_score else pooled_benign end, outlook, points
from priority left join active_pooled using (variation_id)
where direction = %(direction)s and outlook is not null
  and ((select genes is null from scope) or gene_set::text[] && (select genes from scope))

-- name: citing
select variation_id, pmids, summary from submission join candidate using (variation_id)
where pmids <> '{}' or summary is not null

-- name: merges
select former_variation_id as former, variation_id from change where 'variation_id' = any(fields)
union all
select unnest(replaces), variation_id from variant where replaces <> '{}';
