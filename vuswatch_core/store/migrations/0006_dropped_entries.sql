-- What a panel watched until an edit, kept until its next digest. If another entry now covers the same variant,
-- the changes since the dropped one was added are still news.
create table dropped_entry (
    panel_id integer not null references panel on delete cascade,
    gene text collate "C",  -- in upper case
    variation_ids integer[] not null,
    since integer not null
);
create index on dropped_entry (panel_id, gene);
