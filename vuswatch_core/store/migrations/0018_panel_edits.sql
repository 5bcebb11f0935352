-- What an edit of a panel's list or rules replaced: to undo it, and to follow a link that has a former name.
create table panel_edit (
    action_id integer primary key references action on delete cascade,
    changed text[] not null,  -- 'list', and the names of rules
    former_rules jsonb not null,
    former_rows json  -- with the lab's own columns, so for the panel's members alone. Only the latest edits keep theirs
);
