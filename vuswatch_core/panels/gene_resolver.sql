-- name: by_symbol
-- A few of each gene's variants are read. Its candidates are the quickest to find, but may be a release behind.
-- The materialized query is planned for all its rows, and so uses the index. It runs only if they are too few.
select key, found.*
from unnest(%s::text[]) key,
lateral (
    with listed as materialized (select genes, names from variant where listed_genes(genes) && array[key])
    select mode() within group (order by symbol) as symbol,
           min((
               select min(split_part(item, '=', 1)) from string_to_table(names, '|') item
               where starts_with(item, 'HGNC:') and split_part(item, '=', 2) = symbol
           )) as hgnc_id
    from (
        select genes, names
        from (select variation_id from candidate where gene = key limit 5) known join variant using (variation_id)
        where gene = key and key = any(genes)
        union all
        select * from listed
        limit 5
    ) few, unnest(genes) symbol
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
