-- A row of the table is found by one key for all its genes, where each of five places had an index.

create table gene_set (
    gene text collate "C" not null,
    gene_set text collate "C" not null,
    primary key (gene, gene_set)
);
insert into gene_set select unnest(genes), genes::text from ranking group by genes on conflict do nothing;

drop view priority;
drop index ranking_order, ranking_genes, ranking_genes_idx, ranking_genes_idx1, ranking_genes_idx2, ranking_genes_idx3,
    ranking_genes_idx4;
drop statistics ranking_second_gene, ranking_third_gene, ranking_fourth_gene, ranking_fifth_gene;
alter table ranking rename genes to gene_set;
alter table ranking alter gene_set type text collate "C", alter gene set statistics -1;
create index ranking_gene_set on ranking (gene_set);
analyze ranking;

create view priority as
select r.variation_id, r.direction, r.status, r.stars, r.calls, r.score, r.votes, r.voters, r.standing, r.overruled_by,
       r.ratio, r.gene_set, r.gene, r.consequence, r.lof_doubt, r.first_flagged, r.evidence_changed,
       r.reasons as stored_reasons, r.expert_date,
       case when r.expert_date < today.release_date - 730 then r.reasons || 'expert_call_old'::text else r.reasons end as reasons
from ranking r, todays_release today
where r.model_id = (select id from active_model)
  and (r.score is not null or r.reasons <> '{}' or r.expert_date < today.release_date - 730);
