-- Alerts on every change of class. Those that were raised before have no statuses.
alter table alert
    add former_status text,
    add status text,
    add moved_by text[] not null default '{}',
    add direction text check (direction in ('pathogenic', 'benign')),
    add listed boolean not null default false;
update alert set direction = case
    when reason in ('pathogenic_call', 'second_high_vote', 'vus_high_call', 'high_vote') then 'pathogenic'
    when reason = 'resolved' then case when detail like '%now B/LB%' then 'benign' else 'pathogenic' end
end;

create table counted_change (
    like alert,
    tally text not null check (tally in ('new_pathogenic', 'benign')),
    primary key (digest_id, position),
    foreign key (digest_id) references digest on delete cascade
);

alter table panel add searched_release integer not null default 0;
alter table unjudged add voted boolean not null default true;

-- Earlier digests bring back no variant with the upgrade.
alter table digest add settled boolean not null default true;
alter table digest alter settled set default false;
create index digest_unsettled on digest (panel_id) where not settled;
