-- name: nearby
-- The calls on every variant that may be at the residue. A row from before names were kept has no keys.
select variation_id, name, gene, consequence, scv, submitter, org_id, kind, term, label, review_status, stars,
       last_evaluated, null as p_pathogenic, null as p_benign
from variant join submission using (variation_id)
where (name_keys @> %(keys)s::smallint[] or name_keys is null and listed_genes(genes) @> array[upper(%(gene)s)])
  and gene = %(gene)s and variation_id <> %(variant)s
order by variation_id;
