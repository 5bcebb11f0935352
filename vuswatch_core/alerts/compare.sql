-- name: begin
-- Each submission's first change since the last digest says what it was then. So does its row in `unjudged`, for its vote.
create temp table moved on commit drop as
with placed as materialized (
    -- Variants that came into the panel's genes, or got the name that it lists, only now. Earlier digests passed over
    -- their changes.
    select variation_id from late_gene join variant using (variation_id)
    where release_id = any(%(releases)s::integer[])
      and (variation_id in (select variation_id from watched_variant where panel_id = %(panel)s)
           or listed_genes(genes) && array(select gene from watched_gene where panel_id = %(panel)s)
              and not listed_genes(former_genes) && array(select gene from watched_gene where panel_id = %(panel)s))
      and variation_id not in (select variation_id from alert where panel_id = %(panel)s)
), unreported as (
    select scv, release_id, before from change where release_id = any(%(releases)s::integer[])
    union all
    select scv, release_id, before from change
    where variation_id = any(array(select variation_id from placed)) and release_id = any(array(
        select id from release where id > (select max(id) from release where baseline) and id <= %(reported)s
    ))
), first as (
    select distinct on (scv) scv, release_id, before, max(release_id) over (partition by scv) as latest
    from unreported
    order by scv, release_id
), waiting as (
    select * from unjudged where panel_id = %(panel)s
), earlier as (
    select scv, s.variation_id, case when waiting.scv is null then first.latest end as latest,
           case when waiting.scv is null then first.before || jsonb_build_object('p_pathogenic', e.p_pathogenic)
                else coalesce(first.before, to_jsonb(s)) || (to_jsonb(waiting) - 'panel_id') end as before
    from first
    left join earlier_score e using (release_id, scv)
    full join waiting using (scv)
    left join submission s using (scv)
)
select *, case when (before ->> 'variation_id')::integer = variation_id then variation_id
               when before ? 'variation_id' then heir((before ->> 'variation_id')::integer) end as heir
from earlier;
create unique index on moved (scv);
create index on moved (heir);
analyze moved (scv, variation_id, heir);

-- The changed variants, each with the last release that changed it. That is null if it has a summary from `unjudged`.
create temp table changed on commit drop as
select variation_id, case when every(latest is not null) then max(latest) end as latest
from (select variation_id, latest from moved union all select heir, latest from moved) either
where variation_id is not null
group by variation_id;
analyze changed;

-- What the panel wants of single variants, and of genes. As tables they have an index and statistics, so that each
-- changed variant costs one lookup, whatever the panel's size. `formerly` is the `since` of an entry that was dropped.
create temp table wanted on commit drop as
select variation_id, min(since) as since, min(formerly) as formerly, bool_or(taken) as taken,
       max(digest_id) is not null as alerted,
       (array_agg(gene order by digest_id desc nulls last))[1] as gene,
       (array_agg(name order by digest_id desc nulls last))[1] as name
from (
    select heir(variation_id), null::integer, null::integer, false, digest_id, gene, name from alert where panel_id = %(panel)s
    union all
    select heir(variation_id), null, null, true, null, null, null from decision where panel_id = %(panel)s and state = 'taken'
    union all
    select unnest(variation_ids), since, null, false, null, null, null from panel_entry where panel_id = %(panel)s
    union all
    select heir(former), null, since, false, null, null, null
    from dropped_entry, unnest(variation_ids) former where panel_id = %(panel)s
) cause (variation_id, since, formerly, taken, digest_id, gene, name)
where variation_id in (select variation_id from changed)
group by variation_id;
create unique index on wanted (variation_id);
analyze wanted (variation_id);

create temp table wanted_gene on commit drop as
select gene, min(since) as since, min(formerly) as formerly
from (
    select gene, since, null::integer from panel_entry where panel_id = %(panel)s
    union all
    select gene, null, since from dropped_entry where panel_id = %(panel)s
) cause (gene, since, formerly)
where gene is not null
group by gene;
create unique index on wanted_gene (gene);
analyze wanted_gene;

delete from lapsed_fact where panel_id = %(panel)s and held_on < %(today)s::date - %(days)s;

-- name: variants
-- The changed variants that concern the panel. One is `watched` (by its gene or its own entry) or `listed` (by its
-- own entry) only if it changed after the entry was added.
with concerned as materialized (
    select variation_id, latest, coalesce(v.gene, wanted.gene) as gene, coalesce(v.name, wanted.name) as name,
           v.genes is null as genes_unknown, coalesce(taken, false) as taken, coalesce(alerted, false) as alerted,
           least(wanted.since, by_gene.since) as since, least(wanted.formerly, by_gene.formerly) as formerly,
           wanted.since is not null and (latest is null or latest > least(wanted.since, wanted.formerly)) as listed,
           (%(org_id)s::integer is not null or %(org_name)s::text is not null) and (
               select count(*) filter (where s.org_id = %(org_id)s or s.submitter = %(org_name)s) > 0
               from submission s where s.variation_id = changed.variation_id
           ) as own
    from changed
    left join wanted using (variation_id)
    left join lateral (
        select gene, name, genes from known_variant known where known.variation_id = changed.variation_id limit 1
    ) v on true
    cross join lateral (
        select min(since) as since, min(formerly) as formerly from wanted_gene where gene = any(listed_genes(v.genes))
    ) by_gene
)
select variation_id, gene, name, listed, taken,
       since is not null and (latest is null or latest > least(since, formerly)) as watched,
       alerted and (since is not null or genes_unknown or own) as alerted,
       array(select fact from lapsed_fact f where f.panel_id = %(panel)s and f.variation_id = c.variation_id) as recent
from concerned c
where since is not null or own or taken or alerted
order by variation_id;

-- name: changed_with_pathogenic_call
select variation_id, latest, gene, name, consequence from changed join variant using (variation_id)
where exists (select from submission s where s.variation_id = changed.variation_id and label = 'P/LP');

-- name: followed_candidates
-- Those in these genes that are on the panel's list or taken up. `since` is the last release before it was listed.
select variation_id, v.gene, v.name, v.consequence, followed.listed, followed.taken, followed.since
from (
    select variation_id, bool_or(listed) as listed, bool_or(taken) as taken, min(since) as since
    from (
        select unnest(variation_ids), true, false, since from panel_entry where panel_id = %(panel)s
        union all
        select unnest(variation_ids), false, false, since from dropped_entry where panel_id = %(panel)s
        union all
        select heir(variation_id), false, true, null from decision where panel_id = %(panel)s and state = 'taken'
    ) cause (variation_id, listed, taken, since)
    group by variation_id
) followed
join candidate c using (variation_id)
join variant v using (variation_id)
where (listed or taken) and c.gene = any(%(genes)s::text[])
order by variation_id;

-- name: steps
select m.scv is not null as changed, m.heir, case when m.heir is not null then m.before end as before,
       (select to_json(s) from scored_submission s where s.scv = involved.scv) as current
from (
    select scv from submission where variation_id = any(%(variants)s::integer[])
    union
    select scv from moved where heir = any(%(variants)s::integer[])
) involved
left join moved m using (scv);

-- name: end
drop table moved, changed, wanted, wanted_gene;
delete from dropped_entry where panel_id = %(panel)s;

insert into lapsed_fact (panel_id, variation_id, fact, held_on)
select %(panel)s, variation_id, fact,
       coalesce((select release_date from release where id <= %(reported)s and not partial order by id desc limit 1), %(today)s)
from jsonb_to_recordset(%(lapsed)s) as lapsed (variation_id integer, fact text)
on conflict (panel_id, variation_id, fact) do update set held_on = excluded.held_on;

delete from unjudged where panel_id = %(panel)s;
insert into unjudged (panel_id, scv, summary, p_pathogenic, voted)
select %(panel)s, *
from jsonb_to_recordset(%(unjudged)s) as waiting (scv text, summary text, p_pathogenic real, voted boolean);
