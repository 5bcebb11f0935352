-- Every new score and every moved outlook wrote into five large indexes that small ones can replace.
drop index ranking_by_newest, ranking_by_oldest, ranking_by_changed, ranking_by_stars, ranking_by_gene, ranking_gene_set;
create index ranking_gene_set on ranking (gene_set, model_id, direction);
create index ranking_by_newest on ranking (model_id, direction, first_flagged desc nulls last, score desc nulls last)
    where first_flagged is not null;
create index ranking_by_oldest on ranking (model_id, direction, first_flagged, score desc nulls last)
    where first_flagged is not null;
create index ranking_gene on ranking (gene, model_id, direction);
create index on ranking (model_id, direction, evidence_changed);
create index on ranking (model_id, direction, stars) where stars <> 1;

-- Sampling takes a variant to have twenty submissions, not one or two, and the planner then reads whole tables for a week.
alter table submission alter variation_id set (n_distinct = -0.6);
analyze submission (variation_id);
