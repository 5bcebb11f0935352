-- name: variant
select wanted.variation_id, name, variant_type, gene, coalesce(spanned_genes, genes, '{}') as genes,
       spanned_genes is not null as large, coalesce(withdrawn, true) as withdrawn, consequence, haploinsufficiency, rsid,
       allele_id, clingen_id, grch38, grch37, coalesce(replaces, '{}') as replaces,
       coalesce((select loss_established from gene_record where gene = variant.gene), false) as loss_established,
       (select release_date from last_release) as release_date, (select name from active_model) as model
from (select %(variant)s::integer as variation_id) wanted
left join known_variant variant using (variation_id);

-- name: submissions
select s.*, e.effects
from scored_submission s
left join sentence_effect e
  on s.status = 'scored' and e.model_id = (select id from active_model) and e.summary_hash = summary_hash(s.summary)
where s.variation_id = %(variant)s
order by last_evaluated desc nulls last, scv desc;

-- name: pooled
select pooled_score, pooled_benign, best_single, pooled_reason from active_pooled where variation_id = %(variant)s;

-- name: priority
select p.*, case direction when 'pathogenic' then reason_pathogenic else reason_benign end as outlook_reason
from priority p left join candidate using (variation_id)
where p.variation_id = %(variant)s;
