-- name: lacks_names
select case when exists (select from variant where name_keys is null) then 'unread'
            when (select format from last_release) = 'table' then 'table' end as why;

-- name: by_keys
select place, array(
    select variation_id from known_variant
    where name_keys @> array[first, second] and (needle = '' or strpos(name, needle) > 0 or strpos(names, needle) > 0)
) as ids
from unnest(%(first)s::smallint[], %(second)s::smallint[], %(needles)s::text[]) with ordinality as probe (first, second, needle, place);

-- name: without_keys
-- A store that was loaded before names were kept has no keys until its next update, so it is read from end to end.
with anchored as (
    select variation_id, name,
           array[upper(gene), split_part(name, '.', 1), rsid,
                 split_part(grch38, '-', 1) || '-' || split_part(grch38, '-', 2),
                 split_part(grch37, '-', 1) || '-' || split_part(grch37, '-', 2)] as anchors
    from variant where name_keys is null
)
select place, array_agg(variation_id) as ids
from anchored, unnest(anchors) as own (anchor)
join unnest(%(anchors)s::text[], %(needles)s::text[]) with ordinality as probe (anchor, needle, place) using (anchor)
where needle = '' or strpos(name, needle) > 0
group by place;

-- name: by_variation_id
-- Itself; else what it was merged into; else where its submissions went; else itself, withdrawn.
select number, variation_id
from unnest(%s::bigint[]) number,
lateral (
    select coalesce(
        (select variation_id from variant where variation_id = number),
        (select min(variation_id + 0) from variant
         where replaces <> '{}' and replaces @> array[least(number, 2147483647)::integer]),
        (select min(s.variation_id) from change join submission s using (scv) where former_variation_id = number),
        (select former_variation_id from change where former_variation_id = number limit 1),
        (select variation_id from withdrawn_variant where variation_id = number)
    ) as variation_id
    offset 0
) found
where variation_id is not null;

-- name: by_scv
-- The submission's variant; else that of the one it was merged into; else the one it last had.
select number, variation_id
from unnest(%s::bigint[]) number,
lateral (select 'SCV' || lpad(number::text, greatest(length(number::text), 9), '0') as accession) padded,
lateral (
    select coalesce(
        (select variation_id from submission where scv = accession),
        (select min(variation_id + 0) from submission where replaces <> '{}' and replaces @> array[accession]),
        (select variation_id from change where scv = accession and before is not null order by release_id desc limit 1)
    ) as variation_id
    offset 0
) found
where variation_id is not null;

-- name: variants
select variation_id, name, gene, coalesce(genes, '{}') as genes, spanned_genes, rsid, allele_id, clingen_id, grch38, grch37,
       names, withdrawn is not false as withdrawn,
       case when withdrawn then heir(variation_id) else variation_id end as heir
from unnest(%s::integer[]) wanted (variation_id)
left join lateral (select * from known_variant k where k.variation_id = wanted.variation_id limit 1) known using (variation_id);

-- name: keys
select variation_id, name_keys from known_variant where variation_id = any(%b::integer[]) and name_keys is not null;
