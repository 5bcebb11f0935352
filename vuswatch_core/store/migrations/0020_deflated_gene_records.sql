-- Genes' records are now deflated, and the outlook has other features. All is computed again when it is next read.
delete from gene_record;
update outlook_model set fitted = null, computed_with = null;
