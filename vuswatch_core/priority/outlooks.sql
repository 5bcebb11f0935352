-- name: model
select fitted, computed_with from outlook_model;

-- name: use_model
update outlook_model set fitted = %s;

-- name: start_again
delete from gene_record;
delete from candidate;
update outlook_model set computed_with = %(fingerprint)s;

-- name: analyze
analyze candidate, gene_record, gene_set, ranking;

-- name: begin
create temp table refreshed as {variants};
create temp table truncating (variation_id integer);
create temp table computed (
    variation_id integer, is_new integer, moved_pathogenic integer, moved_benign integer, rung_pathogenic integer,
    rung_benign integer, reason_pathogenic integer, reason_benign integer, conflicting integer, stars integer,
    pathogenic_calls integer, uncertain_calls integer, benign_calls integer, changed_in integer
);

-- name: touched
select coalesce(string_agg(int4send(variation_id), ''), '') as ids from refreshed;

-- name: copy_computed
copy computed from stdin (format binary)

-- name: copy_truncating
copy truncating from stdin (format binary)

-- name: apply
analyze refreshed, computed (variation_id, is_new), truncating;

delete from candidate where variation_id in (select variation_id from refreshed);

update candidate c
set outlook_pathogenic = (%(ladder)s::real[])[rung_pathogenic + 1], outlook_benign = (%(ladder)s::real[])[rung_benign + 1],
    reason_pathogenic = new.reason_pathogenic, reason_benign = new.reason_benign
from computed new
where new.variation_id = c.variation_id and is_new = 0;

with added as (
    insert into candidate (
        variation_id, outlook_pathogenic, outlook_benign, reason_pathogenic, reason_benign, evidence_changed, stars, status,
        calls, gene_set, gene, consequence
    )
    select variation_id, (%(ladder)s::real[])[rung_pathogenic + 1], (%(ladder)s::real[])[rung_benign + 1], reason_pathogenic,
           reason_benign, release_date, stars, case conflicting when 1 then 'conflicting' else 'VUS' end,
           array[pathogenic_calls, uncertain_calls, benign_calls],
           upper(v.genes::text collate "default"),  -- listed_genes(v.genes)::text, at a tenth of the cost
           v.gene, v.consequence
    from computed
    join variant v using (variation_id)
    left join release on release.id = changed_in
    where is_new = 1
    -- A gene's rows are read together, and are cheapest to read if they lie together.
    order by v.gene, variation_id
    returning gene_set
)
insert into gene_set select unnest(gene_set::text[]), gene_set from (select distinct gene_set from added) sets
on conflict do nothing;

-- name: truncating
select variation_id, consequence, name, haploinsufficiency, coalesce(loss_established, false) as loss_established,
       array(select summary from submission where variation_id = v.variation_id and summary is not null) as summaries
from truncating
join variant v using (variation_id)
left join gene_record using (gene)
where exists (select from candidate where variation_id = v.variation_id)
   or exists (select from ranking where variation_id = v.variation_id)

-- name: set_lof_doubts
update candidate c set lof_doubt = doubt
from unnest(%(ids)s::integer[], %(doubts)s::text[]) new (variation_id, doubt)
where new.variation_id = c.variation_id and lof_doubt is distinct from doubt;

update ranking r set lof_doubt = doubt
from unnest(%(ids)s::integer[], %(doubts)s::text[]) new (variation_id, doubt)
where new.variation_id = r.variation_id and lof_doubt is distinct from doubt;

-- name: ranked
select r.ctid::text, direction, (%(ladder)s::real[])[rung + 1], conflicting = 1, standing, points
from computed
cross join lateral (
    values ('pathogenic', rung_pathogenic, moved_pathogenic), ('benign', rung_benign, moved_benign)
) side (direction, rung, moved)
join ranking r using (variation_id, direction)
where moved = 1 and (is_new = 0 or %(with_new)s)

-- name: set_in_ranking
update ranking r set outlook = new.outlook
from unnest(%s::tid[], %s::real[]) new (place, outlook)
where r.ctid = new.place and r.outlook is distinct from new.outlook;

-- name: end
drop table refreshed, truncating, computed;
