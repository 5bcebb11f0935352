-- name: today
select release_date from todays_release;

-- name: calls
-- Most variants have nothing that a rule could act on, and are not fetched: no VUS with a score or codes, no two
-- labels, no VUS sub-tier, no expert panel.
with eligible as (
    select variation_id
    from ({variants}) chosen
    join submission s using (variation_id)
    left join outcome o on o.model_id = %(model)s and o.scv = s.scv
    group by variation_id
    having bool_or(s.label = 'VUS' and o.status = 'scored' or s.term in ('vus-high', 'vus-low') or s.stars >= 3)
        or bool_or(s.label = 'VUS') and bool_or(o.codes is not null or o.suspects_pathogenic)
        or min(s.label) <> max(s.label)
)
select variation_id, upper(v.genes::text collate "default") as gene_set,  -- listed_genes(v.genes)::text, but cheaper
       v.gene, v.consequence, v.name, v.haploinsufficiency,
       calls.calls, calls.codes_by_scv,
       (select release_date from release where id = calls.changed_in) as evidence_changed,
       coalesce((select loss_established from gene_record where gene = v.gene), false) as loss_established,
       (select array[outlook_pathogenic, outlook_benign] from candidate where variation_id = v.variation_id) as outlooks,
       -- Summaries are fetched only for what may be truncating.
       case when coalesce(v.consequence ~ 'nonsense|frameshift|stop|splice', v.name ~ 'Ter|\*|fs|[0-9][+-][0-9]')
            then array(select summary from submission where variation_id = v.variation_id and summary is not null)
       end as summaries
from eligible
join variant v using (variation_id),
lateral (
    select max(s.changed_in) as changed_in,
           json_agg(json_build_array(s.scv, submitter, org_id, kind, term, label, review_status, stars, last_evaluated,
                                     p_pathogenic, p_benign)) as calls,
           json_object_agg(s.scv, json_build_array(codes, suspects_pathogenic))
               filter (where codes is not null or suspects_pathogenic) as codes_by_scv
    from submission s
    left join outcome o on o.model_id = %(model)s and o.scv = s.scv
    where s.variation_id = v.variation_id
) calls

-- name: add_gene_sets
insert into gene_set select unnest(gene_set::text[]), gene_set from unnest(%s::text[]) gene_set on conflict do nothing;

-- name: clear
-- `+ 0` keeps the planner off the indexes that begin with model_id: it takes a new model's rows for a handful.
with cleared as (
    delete from ranking where model_id + 0 = %(model)s and variation_id in ({variants})
    returning variation_id, direction, first_flagged
)
select * from cleared where first_flagged is not null;

-- name: reset_pooled
-- An empty row asks the pooling job for a score.
delete from pooled where model_id = %(model)s and variation_id in ({variants});
insert into pooled (model_id, variation_id) select %(model)s, unnest(%(due)s::integer[]);
