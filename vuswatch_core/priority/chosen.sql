-- name: watched
select array(select gene from watched_gene where panel_id = %(panel)s) as watched_genes,
       array(select variation_id from watched_variant where panel_id = %(panel)s) as watched_variants;

-- name: chosen
select array(
    select variation_id from known_variant
    where (%(genes)s::text[] is null or listed_genes(genes) && %(genes)s)
      and (%(panel)s::integer is null
           or listed_genes(genes) && %(watched_genes)s::text[] or variation_id = any(%(watched_variants)s::integer[]))
) as ids;
