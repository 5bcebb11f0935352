-- Every name that ClinVar lists for a variant. A stored variant has no keys until its record is read again.
alter table variant_part
    add spanned_genes text[] collate "C",  -- of a large variant, whose `genes` has only the one in its name
    add allele_id integer,
    add clingen_id text collate "C",
    add names text collate "C",
    add name_keys smallint[];
alter table variant
    add spanned_genes text[] collate "C",
    add allele_id integer,
    add clingen_id text collate "C",
    add names text collate "C",
    add name_keys smallint[];
-- A long list of names is moved out of its row before the keys are.
alter table variant alter name_keys set storage main, alter name_keys set statistics 0, alter names set statistics 0;

drop index variant_transcript;
create index variant_name_keys on variant using gin (name_keys) with (gin_pending_list_limit = 262144);
create index variant_without_keys on variant (variation_id) where name_keys is null;

-- The variant's size now decides which genes' lists it belongs to, and the reader applies that rule.
-- Until they are read again, those that were left out stay out.
update variant set spanned_genes = genes, genes = '{}' where cardinality(genes) > 5;
update variant_part set spanned_genes = genes, genes = '{}' where cardinality(genes) > 5;
create or replace function listed_genes(genes text[]) returns text[]
language sql immutable parallel safe
return upper(genes::text)::text[];

-- What ClinVar last said of a variant that it no longer has.
create table withdrawn_variant (like variant, primary key (variation_id));
create index withdrawn_variant_name_keys on withdrawn_variant using gin (name_keys) with (fastupdate = off);

create view known_variant as
select *, false as withdrawn from variant
union all
select *, true from withdrawn_variant;
