-- The date that the table stands at: the last full release's or, in a store of excerpts alone, the latest of theirs.
create view todays_release as
select coalesce((select release_date from last_release), (select max(release_date) from release)) as release_date;

-- Releases that were dated after they were loaded, which earlier versions accepted. A day is allowed for time zones.
create view misdated_release as select id, release_date, loaded_at from release where release_date > loaded_at::date + 1;

-- The files that a check found need not be fetched again, until a newer reader would see more in them.
alter table update_check add reader_version integer not null default 1;

-- A variant that got its genes with this release, after its submissions had come. Kept until every panel has had the release.
create table late_gene (
    release_id integer not null,
    variation_id integer not null,
    former_genes text[] collate "C" not null,  -- the submitted symbols that stood in until then, if any
    primary key (release_id, variation_id)
);

-- It has a row while scoring jobs wait for a model that is away or can't be loaded.
create table scoring_outage (
    single boolean primary key default true check (single),
    since timestamptz not null default now()
);
