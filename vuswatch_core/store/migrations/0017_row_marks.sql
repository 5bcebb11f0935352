-- A row of a lab's list that a curator has dealt with. Lists are replaced whole, so it finds its row by content.
create table row_mark (
    id bigint generated always as identity primary key,
    action_id integer not null references action on delete cascade,
    ended_by integer references action on delete cascade,  -- the action that took it off, or marked the row again
    row_id text not null,
    key text collate "C" not null,  -- its panel_entry's
    variation_id integer,
    case_digests text[] not null,  -- of the cells that name the case
    cell_digests text[] not null,  -- of all the lab's own cells
    seen jsonb not null            -- ClinVar's side and the lab's class when it was marked
);
create index on row_mark (action_id);
create index on row_mark (ended_by) where ended_by is not null;
