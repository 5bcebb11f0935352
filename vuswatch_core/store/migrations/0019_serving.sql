-- Where `serve` last listened. Links lead there, unless VUSWATCH_PUBLIC_URL is set.
create table served_at (single boolean primary key default true check (single), url text not null);

-- What the process that `serve` starts for the jobs is doing, and what an administrator has asked of it.
create table background_work (
    single boolean primary key default true check (single),
    request jsonb,        -- a release to load; it stays until that has ended
    step text,            -- such as Downloading or Scoring; null while there is nothing to do
    share_done real,
    load_problem text,    -- why the last request failed
    scoring_problem text  -- why the jobs can't be run
);

-- When a row of `priority` was first flagged, for a panel whose threshold is not the 0.8 that `first_flagged` goes by.
-- A vote dates from the release that last changed its submission.
create function flagged_at_threshold(
    threshold real, first_flagged date, reasons text[], standing real, votes real[], voters text[]
) returns date
language sql stable parallel safe
return least(
    case when reasons <> '{}' or threshold < 0.8::real then first_flagged end,
    case when standing >= threshold then (
        select min((select (select release_date from release where id = changed_in) from submission where scv = voter collate "C"))
        from unnest(votes, voters) cast_vote (vote, voter)
        where vote >= threshold
    ) end
);
