-- name: lock_labs_and_genes
-- So that two jobs don't each start a group for one template. Only jobs with a lab and gene in common take turns.
-- `where false` locks a row that exists without rewriting it, and the order rules out a deadlock.
insert into template_lock
select distinct hashtextextended(lab_and_gene, 0) from unnest(%s::text[]) lab_and_gene order by 1
on conflict (lab_and_gene_hash) do update set lab_and_gene_hash = excluded.lab_and_gene_hash where false;

-- name: candidates
select band, id, signature from template_band join template on id = template_id where band = any(%b::bigint[]);

-- name: reserve_ids
select nextval('template_id_seq') as id from generate_series(1, %s);
