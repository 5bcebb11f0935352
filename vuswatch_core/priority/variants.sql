-- name: by_id
-- Itself; else what it was merged into; else where its submissions went; else itself, withdrawn.
select variation_id, null as name from (
    select variation_id, 0 as choice from variant where variation_id = %(id)s
    union all
    select variation_id, 1 from variant where replaces <> '{}' and replaces @> array[%(id)s::integer]
    union all
    select coalesce(s.variation_id, %(id)s), 2 + (s.scv is null)::integer
    from change left join submission s using (scv)
    where former_variation_id = %(id)s
) known
order by choice, variation_id limit 1;

-- name: by_scv
select variation_id, null as name from (
    select variation_id, 0 as choice from submission where scv = %(scv)s
    union all
    select variation_id, 1 from submission where replaces <> '{}' and replaces @> array[%(scv)s::text]
    union all
    (select variation_id, 2 from change where scv = %(scv)s and before is not null order by release_id desc limit 1)
) known
order by choice limit 1;

-- name: by_hgvs
-- On a transcript, of any version, or on a gene; by the change in the name, or the protein change after it.
select variation_id, name from variant
where (left(split_part(name, '.', 1), 20) = %(on)s or listed_genes(genes) && array[%(on)s::text] and upper(gene) = %(on)s)
  and %(change)s in (lower(split_part(split_part(name, ':', 2), ' ', 1)), lower(btrim(split_part(name, ' ', 2), '()')))
order by variation_id;

-- name: variant
select wanted.variation_id, name, variant_type, gene, coalesce(spanned_genes, genes, '{}') as genes,
       spanned_genes is not null as large, coalesce(withdrawn, true) as withdrawn, consequence, haploinsufficiency, rsid,
       allele_id, clingen_id, grch38, grch37, coalesce(replaces, '{}') as replaces,
       coalesce((select loss_established from gene_record where gene = variant.gene), false) as loss_established,
       (select release_date from last_release) as release_date, (select name from active_model) as model
from (select %(variant)s::integer as variation_id) wanted
left join known_variant variant using (variation_id);

-- name: submissions
select * from scored_submission where variation_id = %(variant)s order by last_evaluated desc nulls last, scv desc;

-- name: priority
select p.*, case direction when 'pathogenic' then reason_pathogenic else reason_benign end as outlook_reason
from priority p left join candidate using (variation_id)
where p.variation_id = %(variant)s;
