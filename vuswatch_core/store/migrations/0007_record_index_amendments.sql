-- A week amends the index, which spares writing 13 bytes for every record of ClinVar.
alter table record_index
    add dropped bytea not null default '',  -- the places in `entries` of records that have gone since
    add added bytea not null default '',    -- the entries of records that have come since
    alter dropped set storage external,
    alter added set storage external;
