-- Every row of a panel's list, and what became of it.

alter table panel_entry
    drop constraint panel_entry_kind_check,
    -- The last five are the first release's kinds of variant.
    add constraint panel_entry_kind_check
        check (kind in ('gene', 'variant', 'unreadable', 'variation_id', 'hgvs', 'rsid', 'grch37', 'grch38')),
    add outcome text not null default 'not_in_clinvar'
        check (outcome in ('matched', 'not_in_clinvar', 'ambiguous', 'not_understood')),
    add note text,                                  -- what was translated, or why it didn't match
    add candidates integer[] not null default '{}', -- the variants that an ambiguous name could be
    add gene text collate "C",                      -- the gene that is watched, in upper case and by today's symbol
    add hgnc_id text;                               -- by which that gene is followed through a renaming

update panel_entry
set gene = case when kind = 'gene' then key end,
    outcome = case when kind = 'unreadable' then 'not_understood'
                   when symbol is not null or variation_ids <> '{}' then 'matched' else 'not_in_clinvar' end;

-- Several rows can name one entry, as a lab's cases with the same variant do.
create table panel_row (
    panel_id integer not null references panel on delete cascade,
    position integer not null,  -- from 1, in the list's order
    list text not null check (list in ('genes', 'variants')),  -- the list that brought it, and whose replacement removes it
    kind text not null,         -- with `key`, its panel_entry
    key text collate "C" not null,
    text text not null,
    problem text,               -- why it could not be read
    source text,                -- the file, and its sheet
    line integer,
    cells json not null default '{}',  -- the lab's own columns in their order: for the panel's members alone
    primary key (panel_id, position)
);
insert into panel_row (panel_id, position, list, kind, key, text)
select panel_id, row_number() over (partition by panel_id order by kind, key),
       case when kind in ('gene', 'unreadable') then 'genes' else 'variants' end, kind, key, text
from panel_entry;

create view listed_row as
select r.panel_id, r.position, r.list, r.source, r.line, r.kind, r.key, r.text, r.cells,
       e.outcome, coalesce(r.problem, e.note) as note, e.variation_ids, e.candidates, e.symbol, e.since
from panel_row r join panel_entry e using (panel_id, kind, key);

-- What a panel's next digest is to say about its list.
create table list_notice (
    id integer generated always as identity primary key,
    panel_id integer not null references panel on delete cascade,
    text text not null
);
insert into list_notice (panel_id, text)
select distinct panel_id,
       'Please check this panel''s list once, or load it again. An earlier vuswatch could take a table of variants for '
       'whole genes, take other numbers for VariationIDs, and pass over rows without a word.'
from panel_entry;
