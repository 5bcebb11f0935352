-- name: describe
-- The calls are those that `Call.counts`. As text, so that Python works out the status of each combination only once.
select v.variation_id, changed_in, coalesce(gene, ''), coalesce(calls, ''), coalesce(name, ''), coalesce(consequence, ''),
       coalesce(grch38, grch37, ''), grch38 is null
from (
    select variation_id, max(changed_in) as changed_in,
           string_agg(concat(label, ',', stars, ',', coalesce(nullif(org_id, 0), hashtext(submitter))), ' ') filter (
               where kind = 'germline' and review_status <> 'flagged submission' and term not in ('not provided', '')
           ) as calls
    from ({variants}) chosen join submission using (variation_id)
    group by variation_id
) submitted
join variant v using (variation_id)

-- name: genes_of
select distinct coalesce(gene, '') as gene from variant where variation_id in ({variants});

-- name: read
select * from gene_record where %(genes)s::text[] is null or gene = any(%(genes)s);

-- name: delete
delete from gene_record where gene = any(%s);

-- name: write
copy gene_record (gene, loss_established, sites) from stdin (format binary)
