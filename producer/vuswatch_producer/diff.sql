-- name: begin
-- New records are staged. Then the staged tables are completed and merged, until each holds the next state of
-- every submission or variant that a new or a gone record speaks of.
set local work_mem = '128MB';
create temp table staged_variant (like variant_part) on commit drop;
create temp table staged_submission (like submission_part) on commit drop;
create temp table gone (record bigint, variation_id integer) on commit drop;
-- The variants whose records are as they were, and are parsed only because the reader is new. What differs is no news.
create temp table reread (variation_id integer primary key) on commit drop;

-- name: note_gone
insert into gone select * from unnest(%b::bigint[], %b::integer[]);

-- name: note_reread
insert into reread select variation_id from gone except select unnest(%b::integer[]);

-- name: find_affected
analyze gone, reread, staged_submission (scv, variation_id), staged_variant (variation_id);

create temp table affected_submission on commit drop as
select scv from submission join gone using (variation_id, record)
union select scv from submission_part join gone using (variation_id, record)
union select scv from submission join staged_submission using (scv);
analyze affected_submission;

create temp table former on commit drop as select * from submission join affected_submission using (scv);
analyze former;

create temp table touched on commit drop as
select variation_id from staged_submission
union select variation_id from staged_variant
union select variation_id from gone
union select variation_id from former
union select variation_id from submission_part join affected_submission using (scv);
create unique index on touched (variation_id);
analyze touched;

create temp table affected_variant on commit drop as select variation_id from variant join touched using (variation_id);
analyze affected_variant;

-- Variants that ClinVar had not placed in a gene: they had none, or only the symbols that labs submitted.
create temp table unplaced on commit drop as
select variation_id, genes from variant join affected_variant using (variation_id)
where (name is null or genes = '{}') and exists (select from panel)
  and not exists (select from reread where reread.variation_id = variant.variation_id);

-- name: complete
-- Adds what the records that are still there said. An excerpt's word replaces theirs.
insert into staged_{table} ({columns}, record)
select * from (
    select {columns}, record from {table} join affected_{table} using ({key}) where record is not null
    union all
    select {columns}, record from {table}_part join affected_{table} using ({key})
) said
where not exists (select from gone where (gone.variation_id, gone.record) = (said.variation_id, said.record))
  and not (%(partial)s and exists (select from staged_{table} new where new.{key} = said.{key}));

delete from {table}_part where {key} in (select {key} from affected_{table});

create temp table spread_{table} on commit drop as select {key} from staged_{table} group by {key} having count(*) > 1;
analyze spread_{table};
with moved as (delete from staged_{table} where {key} in (select {key} from spread_{table}) returning *)
insert into {table}_part select * from moved;

-- name: merge_submissions
-- An SCV that spans several records takes its call from one of them: the highest version, then one with a label,
-- the latest evaluated, the most pathogenic. It takes its summaries, conditions and citations from them all.
insert into staged_submission
select best.scv, version, variation_id, submitter, org_id, kind, classification, term, label, review_status, stars,
       last_evaluated, pooled.summary, pooled.conditions, pooled.inheritance, pooled.pmids, pooled.gene, pooled.replaces,
       null, pooled.observations
from spread_submission spread,
lateral (
    select * from submission_part part where part.scv = spread.scv
    order by version desc, label is null, kind <> 'germline', last_evaluated desc nulls last,
             array_position(array['P/LP', 'VUS', 'B/LB'], label), term desc, stars desc, review_status,
             variation_id, submitter, org_id, kind, classification
    limit 1
) best,
lateral (
    with part as (select * from submission_part where scv = spread.scv)
    select string_agg(distinct summary, e'\n' order by summary) as summary,
           min(inheritance) as inheritance,
           min(submitted_gene) as gene,
           (array_agg(observations order by observations desc nulls last))[1] as observations,
           array(select distinct unnest(conditions) from part order by 1) as conditions,
           array(select distinct unnest(pmids) from part order by 1) as pmids,
           array(select distinct unnest(replaces) from part order by 1) as replaces
    from part
) pooled;

-- name: record_changes
-- Only these four fields make a change. A renamed term does not.
insert into change (release_id, scv, variation_id, kind, fields, before, former_variation_id)
select %(release)s, old.scv, coalesce(new.variation_id, old.variation_id),
       case when new.scv is null then 'removed' else 'changed' end,
       case when new.scv is not null then differing.fields end,
       to_jsonb(old) - 'record', old.variation_id
from former old
left join staged_submission new using (scv),
lateral (
    select array_remove(array[
        case when new.kind <> old.kind or (new.term <> old.term and new.classification <> old.classification)
             then 'classification' end,
        case when new.summary is distinct from old.summary then 'summary' end,
        case when new.review_status <> old.review_status then 'review_status' end,
        case when new.variation_id <> old.variation_id then 'variation_id' end
    ], null) as fields
) differing
where new.scv is null
   or differing.fields <> '{}' and (new.record = old.record) is not true
      and not exists (select from reread where reread.variation_id = new.variation_id);

-- name: forget_former
-- What an empty store's repeats were merged with is as new as they are.
truncate former;

-- name: record_additions
-- Those of the first release are millions, and are left out: `added_in` says the same.
insert into change (release_id, scv, variation_id, kind)
select %(release)s, scv, variation_id, 'added' from {new} new
where %(release)s > 1 and not exists (select from former where former.scv = new.scv)
  and not exists (select from reread where reread.variation_id = new.variation_id);

-- name: count
with staged as (select count(*) from {new})
select case when %(release)s = 1 then (table staged) else count(*) filter (where kind = 'added') end as added,
       count(*) filter (where kind = 'changed') as changed,
       count(*) filter (where kind = 'removed') as removed,
       (table staged) as staged,
       (select coalesce(sum(added - removed), 0) from release) as stored,
       (select count(*) from staged_submission new join reread using (variation_id)
        where not exists (select from former where former.scv = new.scv)) as newly_read,
       exists (select from touched) as touched,
       exists (select from touched where not exists (select from reread where reread.variation_id = touched.variation_id)) as moved
from change where release_id = %(release)s;

-- name: terms
select term, review_status, kind, min(classification) as classification, count(*) as submissions
from {new} group by term, review_status, kind;

-- name: apply_submissions
delete from outcome
where model_id in (select id from model where state <> 'retired')
  and scv in (
    select scv from former old left join staged_submission new using (scv)
    where new.summary is distinct from old.summary or unscorable(new.kind, new.review_status, new.summary) is not null
  );

delete from submission where scv in (select scv from former);

insert into submission (
    scv, version, variation_id, submitter, org_id, kind, classification, term, label, review_status, stars, last_evaluated,
    summary, conditions, inheritance, pmids, submitted_gene, replaces, record, observations, added_in, changed_in
)
select new.*, coalesce(old.added_in, %(release)s), case when change.scv is null and old.scv is not null then old.changed_in else %(release)s end
from staged_submission new
left join former old using (scv)
left join (select scv from change where release_id = %(release)s and before is not null) change using (scv);

-- name: apply_variants
insert into staged_variant
select variation_id, max(name), max(variant_type), (array_agg(gene order by name desc nulls last, gene))[1],
       array(select distinct unnest(genes) from variant_part where variation_id = part.variation_id order by 1),
       max(consequence), max(haploinsufficiency), min(rsid), min(grch38), min(grch37),
       array(select distinct unnest(replaces) from variant_part where variation_id = part.variation_id order by 1),
       null, max(spanned_genes), min(allele_id), min(clingen_id),
       case when min(names) = max(names) then min(names) else (
           select string_agg(distinct item, '|' order by item) from string_to_table(string_agg(part.names, '|'), '|') item
           where item <> ''
       ) end,
       array(select distinct unnest(name_keys) from variant_part where variation_id = part.variation_id order by 1)
from variant_part part join spread_variant using (variation_id)
group by part.variation_id, variation_id;

-- A variant that leaves ClinVar keeps its names and genes, until it comes back.
delete from withdrawn_variant where variation_id in (select variation_id from staged_variant union select variation_id from staged_submission);
insert into withdrawn_variant
select variant.* from variant join affected_variant using (variation_id)
where not exists (select from staged_variant staged where staged.variation_id = variant.variation_id)
  and not exists (select from submission where submission.variation_id = variant.variation_id);

delete from variant where variation_id in (select variation_id from affected_variant);
insert into variant select * from staged_variant;

-- name: describe_variants
-- Where no record describes a variant, as in a submission_summary alone, its genes are the submitted ones.
insert into variant (variation_id, gene, genes, replaces, name_keys)
select variation_id, case when agreed then first else several.gene end, case when agreed then array[first] else several.genes end,
       '{{}}', '{{}}'
from (
    select variation_id, min(submitted_gene) as first,
           min(submitted_gene) = max(submitted_gene) and min(submitted_gene) !~ '[;,|]' as agreed
    from {among} submission
    where not exists (select from variant described where described.variation_id = submission.variation_id)
    group by variation_id
) undescribed,
lateral (
    select mode() within group (order by submitted_gene) as gene,
           coalesce(array_agg(distinct gene) filter (where gene <> ''), '{{}}') as genes
    from submission, regexp_split_to_table(submitted_gene, '\s*[;,|]\s*') gene
    where variation_id = undescribed.variation_id and not agreed
) several;

-- name: count_newly_read
-- Submissions that an earlier reader missed were there all along, so they count towards the baseline.
update release set added = added + %(newly_read)s where id = (select max(id) from release where baseline) and %(newly_read)s > 0;

-- name: mark_as_seen
-- A curator who saw a submission as the earlier reader gave it has seen it as this one does, so it brings nothing back.
update decision d
set seen = d.seen || (
    select coalesce(jsonb_agg(s), '[]')
    from (
        select new.scv, new.submitter, new.org_id, new.term, new.pmids, new.summary
        from submission new left join former old using (scv)
        where new.variation_id = d.variation_id and new.review_status <> 'flagged submission'
          and (new.record = old.record or exists (select from reread where reread.variation_id = d.variation_id))
          and (new.term, new.pmids, new.summary) is distinct from (old.term, old.pmids, old.summary)
          and (old.scv is null or d.seen @> jsonb_build_array(jsonb_build_object(
              'scv', old.scv, 'term', old.term, 'pmids', old.pmids, 'summary', old.summary
          )))
    ) s
)
where d.seen <> '[]' and d.variation_id in (select variation_id from touched);

-- name: note_late_genes
insert into late_gene (release_id, variation_id, former_genes)
select %(release)s, variation_id, unplaced.genes
from unplaced join variant using (variation_id)
where not variant.genes <@ unplaced.genes
  and exists (
      select from submission s
      where s.variation_id = variant.variation_id and s.changed_in > (select max(id) from release where baseline)
  );

-- name: touched
select array(select variation_id from touched) as ids;
