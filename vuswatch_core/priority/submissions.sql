-- name: current
select s.*, v.gene
from scored_submission s
join variant v using (variation_id)
where (%(chosen)s::integer[] is null or variation_id = any(%(chosen)s))
  and (%(status)s::text is null or s.status = %(status)s)
order by s.scv
limit %(limit)s

-- name: releases
select id from release
where release_date = %(date)s or %(date)s::date is null and id = (select max(id) from release);

-- name: changes
-- The changes of some releases, or else of one variant. PostgreSQL drops the branch whose value is null.
select release_date, c.kind as change, c.scv, c.variation_id, v.gene, v.name, c.fields,
       coalesce(after.row, c.before) ->> 'submitter' as submitter,
       after.row ->> 'classification' as classification,
       after.row ->> 'summary' as summary,
       c.before ->> 'classification' as former_classification,
       c.before ->> 'summary' as former_summary,
       c.former_variation_id
from (
    (
        -- Each branch is in the order of an index, so that a page of a first load's millions is read and not sorted.
        (
            select * from change
            where release_id = any(array_remove(%(releases)s::integer[], 1)) and %(releases)s is not null
              and (%(chosen)s::integer[] is null or variation_id = any(%(chosen)s) or former_variation_id = any(%(chosen)s))
            order by release_id, variation_id, scv limit %(limit)s::bigint + %(offset)s
        )
        union all (
            -- Only an older store has rows for the first release. Its additions are the submissions that have not changed since,
            select 1, scv, variation_id, 'added', null, null, null from submission s
            where 1 = any(%(releases)s) and (%(chosen)s::integer[] is null or variation_id = any(%(chosen)s))
              and added_in = 1 and not exists (select from change where scv = s.scv and before is not null)
            order by variation_id, scv limit %(limit)s::bigint + %(offset)s
        )
        union all (
            -- and the others as their first change found them.
            select 1, scv, former_variation_id, 'added', null, null, null from change c
            where 1 = any(%(releases)s) and (%(chosen)s::integer[] is null or former_variation_id = any(%(chosen)s))
              and former_variation_id is not null and before -> 'added_in' = '1'
              and not exists (select from change where scv = c.scv and before is not null and release_id < c.release_id)
            order by former_variation_id, scv limit %(limit)s::bigint + %(offset)s
        )
        order by release_id, variation_id, scv
        limit %(limit)s offset %(offset)s
    )
    union all
    select * from (
        -- Additions are not indexed by SCV, as a first load has millions: each version of a submission names its own.
        with version as (
            select scv, added_in, variation_id from submission where variation_id = %(variant)s
            union
            select scv, (before ->> 'added_in')::integer, former_variation_id from change
            where former_variation_id = %(variant)s
        )
        select distinct added_in, scv, variation_id, 'added', null::text[], null::jsonb, null::integer from version
        union all
        select * from change where before is not null and scv in (select scv from version)
    ) of_variant
    where %(variant)s::integer is not null
) c
join release on release.id = c.release_id
left join lateral (select gene, name from known_variant where variation_id = c.variation_id limit 1) v on true,
lateral (
    -- What a change led to is what the next change replaced or, if there was none, the current row.
    select case when c.kind <> 'removed' then coalesce(
        (select before from change where scv = c.scv and release_id > c.release_id and before is not null
         order by release_id limit 1),
        (select to_jsonb(s) from submission s where scv = c.scv)
    ) end as row
    offset 0
) after
order by c.release_id, case when %(variant)s is null then c.variation_id end, c.scv
