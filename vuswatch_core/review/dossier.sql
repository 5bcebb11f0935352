-- name: earlier
-- What the variant's submissions said before the last release that changed any of them. What a baseline release brought is not new.
with last as (
    select id, baseline from release where id = (select max(changed_in) from submission where variation_id = %(variant)s)
)
select pmids, summary from submission, last where variation_id = %(variant)s and (changed_in < last.id or baseline)
union all
select array(select jsonb_array_elements_text(before -> 'pmids')) collate "C", before ->> 'summary'
from change
where before is not null and scv in (
    select scv from submission where variation_id = %(variant)s
    union
    select scv from change where former_variation_id = %(variant)s
);

-- name: added
select scv from submission s join release r on r.id = s.added_in
where variation_id = %(variant)s and not baseline and r.id >= (select id from last_release);

-- name: flagged
select case when %(threshold)s::real = 0.8::real then first_flagged
            else flagged_at_threshold(%(threshold)s::real, first_flagged, stored_reasons, standing, votes, voters) end as first_flagged,
       evidence_changed
from priority where variation_id = %(variant)s and direction = 'pathogenic';

-- name: watching
select name from panel where id in (
    select panel_id from watched_gene
    where gene in (select unnest(listed_genes(genes)) from variant where variation_id = %(variant)s)
    union select panel_id from watched_variant where variation_id = %(variant)s
    union select panel_id from decision where variation_id = %(variant)s
) order by lower(name);
