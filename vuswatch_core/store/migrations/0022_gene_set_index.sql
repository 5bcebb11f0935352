-- PostgreSQL combines two indexes only if they share no condition, and every filter's index has the model and direction.
drop index ranking_gene_set;
create index ranking_gene_set on ranking (gene_set);
