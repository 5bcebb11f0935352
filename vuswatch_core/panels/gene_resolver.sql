-- name: by_symbol
-- The materialized query is planned for all its rows, and so uses the index, but only a few are read.
select key, found.*
from unnest(%s::text[]) key,
lateral (
    with listed as materialized (select genes, names from variant where listed_genes(genes) && array[key])
    select mode() within group (order by symbol) as symbol,
           min((
               select min(split_part(item, '=', 1)) from string_to_table(names, '|') item
               where starts_with(item, 'HGNC:') and split_part(item, '=', 2) = symbol
           )) as hgnc_id
    from (select * from listed limit 5) few, unnest(genes) symbol
    where upper(symbol) = key
) found
where found.symbol is not null;

-- name: by_id
select hgnc_id, found.symbol
from unnest(%s::text[], %s::smallint[]) wanted (hgnc_id, key),
lateral (
    with listed as materialized (
        select names from variant where name_keys @> array[key] and strpos(names, hgnc_id || '=') > 0
    )
    select split_part(split_part(names, hgnc_id || '=', 2), '|', 1) as symbol from listed limit 1
) found;

-- name: symbols
select distinct gene as symbol from variant where gene <> '';

-- name: need_no_resolving
-- Nothing is loaded, or each is a symbol of ClinVar's. For a large gene, this is far quicker than `by_symbol`.
select not exists (select from release) or bool_and(exists (select from gene_record where gene = symbol and gene <> '')) as are
from unnest(%s::text[]) symbol;
