-- name: file_pending_keys
-- After a load, each lookup would read through all the entries that these indexes have yet to file.
select gin_clean_pending_list('variant_genes'), gin_clean_pending_list('variant_name_keys');

-- name: panels
select id from panel;

-- name: entries
select panel_id, kind, key, text, outcome, note, variation_ids, candidates, symbol, gene, hgnc_id, lost_in, suggestions
from panel_entry where panel_id = any(%(panels)s) and kind <> 'unreadable' order by panel_id, kind, key;

-- name: save_matches
update panel_entry e
set (outcome, note, variation_ids, candidates, symbol, gene, hgnc_id, lost_in, suggestions) = (
    new.outcome, new.note, new.variation_ids, new.candidates, new.symbol, new.gene, new.hgnc_id, new.lost_in, new.suggestions
)
from jsonb_populate_recordset(null::panel_entry, %s) new
where (e.panel_id, e.kind, e.key) = (new.panel_id, new.kind, new.key);

-- name: add_notice
insert into list_notice (panel_id, text) values (%s, %s);

-- name: follow_merges
-- Calling `heir` costs ten times as much as seeing that a variant still has submissions.
update panel_entry set variation_ids = array(select distinct heir(former) from unnest(variation_ids) former order by 1)
where panel_id = any(%(panels)s) and exists (
    select from unnest(variation_ids) former
    where case when (select true from submission where variation_id = former limit 1) is null then heir(former) <> former end
);

-- name: watch
delete from watched_gene where panel_id = any(%(panels)s);
delete from watched_variant where panel_id = any(%(panels)s);
insert into watched_gene select distinct panel_id, gene from panel_entry where panel_id = any(%(panels)s) and gene is not null;
insert into watched_variant select distinct panel_id, unnest(variation_ids) from panel_entry where panel_id = any(%(panels)s);

-- name: match_organisations
-- Finding a submitter can read every submission, so it is done once, and then followed by one of its SCVs.
update panel p
set org_scv = (
    select scv from submission s
    where s.org_id = p.org_id or s.submitter = p.org_name or lower(s.submitter) = lower(p.organisation collate "C")
       or s.org_id::text = p.organisation
    limit 1
)
where id = any(%(panels)s) and organisation is not null and not exists (select from submission where scv = p.org_scv);

update panel p set org_id = coalesce(s.org_id, p.org_id), org_name = s.submitter
from submission s where p.id = any(%(panels)s) and s.scv = p.org_scv;

-- name: unsuggested
select distinct key from panel_entry
where panel_id = any(%(panels)s) and kind = 'gene' and symbol is null and suggestions is null
  and exists (select from variant)
order by key;

-- name: suggest
update panel_entry set suggestions = array(select jsonb_array_elements_text(found.value))
from jsonb_each(%(found)s) found
where panel_id = any(%(panels)s) and kind = 'gene' and panel_entry.key = found.key;
