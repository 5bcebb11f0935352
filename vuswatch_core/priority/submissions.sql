-- name: current
select s.*, v.gene
from scored_submission s
join variant v using (variation_id)
where (%(genes)s::text[] is null or listed_genes(v.genes) && %(genes)s::text[])
  and (%(status)s::text is null or s.status = %(status)s)
order by s.scv
limit %(limit)s

-- name: releases
select id from release
where release_date = %(date)s or %(date)s::date is null and id = (select max(id) from release);

-- name: changes
-- What a change led to is what the next change replaced or, if there was none, the current row.
select release_date, c.kind as change, c.scv, c.variation_id, v.gene, c.fields,
       coalesce(after.row, c.before) ->> 'submitter' as submitter,
       after.row ->> 'classification' as classification,
       after.row ->> 'summary' as summary,
       c.before ->> 'classification' as former_classification,
       c.before ->> 'summary' as former_summary,
       c.former_variation_id
from (
    select * from ({which}) change order by {order} limit %(limit)s
) c
join release on release.id = c.release_id
left join variant v using (variation_id),
lateral (
    select case when c.kind <> 'removed' then coalesce(
        (select before from change where scv = c.scv and release_id > c.release_id and before is not null
         order by release_id limit 1),
        (select to_jsonb(s) from submission s where scv = c.scv)
    ) end as row
    offset 0
) after
order by {order}

-- name: of_releases
select * from change where release_id = any(%(releases)s::integer[])

-- name: in_genes
  and variation_id in (select variation_id from variant where listed_genes(genes) && %(genes)s::text[])

-- name: of_variant
-- Additions are not indexed by SCV, as a first load has millions: each version of a submission names its own.
with version as (
    select scv, added_in, variation_id from submission where variation_id = %(variant)s
    union
    select scv, (before ->> 'added_in')::integer, former_variation_id from change
    where former_variation_id = %(variant)s
)
select distinct added_in as release_id, scv, variation_id, 'added' as kind, null::text[] as fields, null::jsonb as before,
                null::integer as former_variation_id
from version
union all
select * from change where before is not null and scv in (select scv from version)
