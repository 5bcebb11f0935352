-- The whole schema of a store, for reading. Stores are built by the files in migrations/, never by this one.
-- A new migration changes this file in the same commit: tests/core/store/test_schema.py shows where the two differ.
-- Columns stand in the order in which the migrations add them.

-- The numbers of the migrations that this store has had.
create table migration (version integer primary key);


-- ==== ClinVar as last loaded, and its history ====
-- The large tables have no foreign keys: checking them would double the time of a first load.

-- One row for each file that was loaded, with its counts of submissions.
create table release (
    id integer primary key,
    release_date date not null,
    format text not null check (format in ('vcv', 'rcv', 'table')),
    partial boolean not null,   -- an excerpt
    baseline boolean not null,  -- the first full release, or --rebaseline: its differences are not news
    source text not null,
    loaded_at timestamptz not null default clock_timestamp(),
    added integer not null default 0,
    changed integer not null default 0,
    removed integer not null default 0,
    unchanged integer not null default 0,
    unknown_terms jsonb not null default '{}'
);

-- Excerpts aside, the release that the store stands at.
create view last_release as select * from release where not partial order by id desc limit 1;

-- The date that the table stands at: the last full release's or, in a store of excerpts alone, the latest of theirs.
create view todays_release as
select coalesce((select release_date from last_release), (select max(release_date) from release)) as release_date;

-- Releases that were dated after they were loaded, which earlier versions accepted. A day is allowed for time zones.
create view misdated_release as select id, release_date, loaded_at from release where release_date > loaded_at::date + 1;

-- The hashes of the current raw records, as packed arrays. A record whose hash is here is not parsed again.
-- A week writes only `dropped` and `added`, which spares writing 13 bytes for every record of ClinVar.
create table record_index (
    name text primary key check (name in ('release', 'variants')),
    reader_version integer not null,
    entries bytea not null,
    dropped bytea not null default '',  -- the places in `entries` of records that have gone since
    added bytea not null default ''     -- the entries of records that have come since
);
-- Hashes don't compress, so PostgreSQL is told not to try.
alter table record_index
    alter entries set storage external, alter dropped set storage external, alter added set storage external;

-- `variant` and `submission` hold ClinVar's current rows, and `record` is the hash of the raw record that a row came
-- from. A row that was merged from several records has none: what each of them said is kept in the _part table.
create table variant_part (
    variation_id integer not null,
    name text collate "C",
    variant_type text collate "C",
    gene text collate "C",
    genes text[] collate "C" not null,  -- the genes whose lists it belongs to
    consequence text collate "C",
    haploinsufficiency text collate "C",
    rsid text collate "C",
    grch38 text collate "C",
    grch37 text collate "C",
    replaces integer[] not null,  -- VariationIDs that were merged into this one
    record bigint,
    spanned_genes text[] collate "C",  -- of a large variant, whose `genes` has only the one in its name
    allele_id integer,
    clingen_id text collate "C",
    names text collate "C",  -- all its other names: clinvar/name_index.py describes this and the keys
    name_keys smallint[]     -- null in a row that was stored before names were kept
);
create index on variant_part (variation_id);

create table variant (like variant_part, primary key (variation_id));
-- A long list of names is moved out of its row before the keys are.
alter table variant alter name_keys set storage main, alter name_keys set statistics 0, alter names set statistics 0;
create index variant_name_keys on variant using gin (name_keys) with (gin_pending_list_limit = 262144);
create index variant_without_keys on variant (variation_id) where name_keys is null;
create index variant_replaces on variant using gin (replaces) where replaces <> '{}';

-- What ClinVar last said of a variant that it no longer has.
create table withdrawn_variant (like variant, primary key (variation_id));
create index withdrawn_variant_name_keys on withdrawn_variant using gin (name_keys) with (fastupdate = off);

create view known_variant as
select *, false as withdrawn from variant
union all
select *, true from withdrawn_variant;

-- A submission is one lab's classification of one variant. Its accession is the SCV.
create table submission_part (
    scv text collate "C" not null,
    version integer not null,
    variation_id integer not null,
    submitter text collate "C" not null,
    org_id integer,
    kind text collate "C" not null,            -- only germline submissions are scored
    classification text collate "C" not null,  -- as submitted
    term text collate "C" not null,            -- the same, in our vocabulary
    label text collate "C",                    -- P/LP, VUS or B/LB, if it is one of those
    review_status text collate "C" not null,
    stars smallint not null,
    last_evaluated date,
    summary text collate "C",
    conditions text[] collate "C" not null,
    inheritance text collate "C",
    pmids text[] collate "C" not null,
    submitted_gene text collate "C",
    replaces text[] collate "C" not null,
    record bigint
);
create index on submission_part (scv);
create index on submission_part (variation_id);

create table submission (
    like submission_part,
    added_in integer not null,    -- release.id
    changed_in integer not null,  -- release.id of its last reported change, or of its addition
    primary key (scv)
);
create index on submission (variation_id);
-- Sampling takes a variant to have twenty submissions, not one or two, and the planner then reads whole tables for a week.
alter table submission alter variation_id set (n_distinct = -0.6);
create index submission_replaces on submission using gin (replaces) where replaces <> '{}';

-- What a submission reports outside its prose, as `Submission.observations` describes.
alter table submission_part add observations jsonb;
alter table submission add observations jsonb;

-- What each release added, changed and removed. The additions of the first are not needed: `added_in` gives them.
create table change (
    release_id integer not null,
    scv text collate "C" not null,
    variation_id integer not null,
    kind text not null check (kind in ('added', 'changed', 'removed')),
    fields text[],  -- of classification, summary, review_status and variation_id, those that changed
    before jsonb,   -- the submission row that this change replaced or removed
    former_variation_id integer
);
create index on change (release_id, variation_id);
create index change_scv on change (scv) where before is not null;
create index on change (former_variation_id) where former_variation_id is not null;

-- A variant that got its genes with this release, after its submissions had come. Kept until every panel has had the release.
create table late_gene (
    release_id integer not null,
    variation_id integer not null,
    former_genes text[] collate "C" not null,  -- the submitted symbols that stood in until then, if any
    primary key (release_id, variation_id)
);

-- Each time that `update` or `watch` looked for a new release.
create table update_check (
    id integer generated always as identity primary key,
    checked_at timestamptz not null default clock_timestamp(),
    result text not null check (result in ('loaded', 'nothing_new', 'failed')),
    checksum text,  -- of the files on offer, once they need not be fetched again
    release_id integer,  -- the store's last full release after the check
    error text,  -- one line, with no secrets
    reader_version integer not null default 1,  -- a newer reader sees more in the same files, so it fetches them again
    check ((result = 'failed') = (error is not null))
);

-- Always one row. `failures` counts the checks since the last that succeeded; the columns after it describe them.
create view update_health as
select (select max(checked_at) from update_check) as last_check_at,
       (select max(checked_at) from update_check where result <> 'failed') as last_success_at,
       count(*) as failures,
       min(checked_at) as failing_since,
       (array_agg(error order by id desc))[1] as last_error
from update_check
where id > (select coalesce(max(id), 0) from update_check where result <> 'failed');


-- ==== Models, jobs and scores ====

-- The model of the table that people read is `active`; during a change of model, `next` is filled beside it.
create table model (
    id integer generated always as identity primary key,
    state text not null check (state in ('active', 'next', 'retired')),
    name text,
    revision text,
    filter text not null default 'evidence-only',
    sentence_model text,
    checkpoint_fingerprint text,
    filter_fingerprint text,  -- null until the model has passed its check; until then another can take its place
    activated_at timestamptz
);
create unique index on model (state) where state <> 'retired';
insert into model (state, activated_at) values ('active', now());

create view active_model as select * from model where state = 'active';

-- The ledger of work to be done. Redis carries only these ids.
create table job (
    id bigint generated always as identity primary key,
    kind text not null,
    model_id integer references model,
    payload jsonb not null default '{}',
    key text,                    -- at most one waiting job of a kind has this key
    priority smallint not null,  -- the lowest goes first
    state text not null default 'pending' check (state in ('pending', 'failed')),  -- a finished job is deleted
    fence integer not null default 0,  -- raised by each claim; only the latest claim may commit results
    failures integer not null default 0,
    lost_leases integer not null default 0,  -- in a row: its process died, through the job's fault or not
    lease_until timestamptz,
    run_after timestamptz not null default now(),
    published_at timestamptz,  -- when its id was last sent to Redis
    created_at timestamptz not null default now(),
    error text
);
create index job_due on job (priority, id) where state = 'pending';
create unique index job_key on job (kind, key) where fence = 0;

-- The workers, which report here every few seconds.
create table worker (name text primary key, seen_at timestamptz not null);
create view live_worker as select * from worker where seen_at > now() - interval '20 seconds';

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

-- It has a row while scoring jobs wait for a model that is away or can't be loaded.
create table scoring_outage (
    single boolean primary key default true check (single),
    since timestamptz not null default now()
);

-- Scores by evidence text, for reuse.
create table score (
    model_id integer not null,
    evidence_hash bytea not null,
    p_pathogenic real not null,
    p_uncertain real not null,
    p_benign real not null,
    cut boolean not null,
    primary key (model_id, evidence_hash)
);

-- What became of a submission's current summary. One that is out of scope, or can't be scored, has no row.
create table outcome (
    model_id integer not null,
    scv text collate "C" not null,
    status text not null check (status in ('pending', 'failed', 'scored', 'no_summary', 'too_short', 'no_evidence')),
    job_id bigint,  -- the one job that may fill this row
    p_pathogenic real,
    p_uncertain real,
    p_benign real,
    cut boolean,
    sentences jsonb,  -- text/stored.py reads and writes this and `codes`
    template_id bigint,
    codes jsonb,      -- the summary's ACMG codes, or null if it has none
    suspects_pathogenic boolean,
    primary key (model_id, scv),
    check ((status = 'scored') = (p_pathogenic is not null)),
    check ((status in ('pending', 'failed')) = (job_id is not null))
);
create index outcome_job on outcome (job_id) where job_id is not null;

-- Groups of near-duplicate summaries, and their MinHash LSH index.
create table template (id bigint generated by default as identity primary key, signature bytea not null);
create table template_band (band bigint not null, template_id bigint not null, primary key (band, template_id));

-- A job locks the rows of the labs and genes whose summaries it is grouping, so that no two start the same group.
create table template_lock (lab_and_gene_hash bigint primary key);

-- Why a submission can't be scored, or null if it can.
create function unscorable(kind text, review_status text, summary text) returns text
language sql immutable parallel safe
return case
    when kind <> 'germline' then 'not_germline'
    when review_status = 'flagged submission' then 'flagged'
    when summary is null then 'no_summary'
end;

-- Current submissions, with what the active model made of them.
create view scored_submission as
select s.scv, s.version, s.variation_id, s.submitter, s.org_id, s.kind, s.classification, s.term, s.label, s.review_status,
       s.stars, s.last_evaluated, s.summary, s.conditions, s.inheritance, s.pmids, s.submitted_gene, s.replaces, s.record,
       s.added_in, s.changed_in,
       coalesce(unscorable(s.kind, s.review_status, s.summary), o.status, 'out_of_scope') as status,
       o.p_pathogenic, o.p_uncertain, o.p_benign, o.cut, o.sentences, o.template_id,
       o.codes, o.suspects_pathogenic, s.observations
from submission s
left join outcome o on o.scv = s.scv and o.model_id = (select id from active_model);


-- ==== Scope: which summaries are scored ====

-- The genes of the last --genes, in upper case; null is every gene.
create table scope (single boolean primary key default true check (single), genes text[] collate "C");
insert into scope default values;

-- What panels watch. It is always in scope, and is scored first.
create table watched_gene (panel_id integer not null, gene text collate "C" not null, primary key (panel_id, gene));
create table watched_variant (panel_id integer not null, variation_id integer not null, primary key (panel_id, variation_id));

-- The genes whose lists a variant belongs to, in upper case.
create function listed_genes(genes text[]) returns text[]
language sql immutable parallel safe
return upper(genes::text)::text[];
create index variant_genes on variant using gin (listed_genes(genes));


-- ==== The prioritization table ====

-- The table's first sort key: 2 if two or more labs vote high, 1 if one does, and 0 for the rest.
create function tier(standing real, runner_up real, threshold real) returns integer
language sql immutable parallel safe
return case when standing >= threshold then case when runner_up >= threshold then 2 else 1 end else 0 end;

-- One row for each model, direction and variant with a vote or a rule reason, worked out from `submission` and `outcome`.
create table ranking (
    model_id integer not null,
    variation_id integer not null,
    direction text not null check (direction in ('pathogenic', 'benign')),
    status text not null,       -- P/LP, VUS, B/LB, conflicting or other
    stars smallint not null,
    calls integer[] not null,   -- how many P/LP, VUS and B/LB calls
    score real,                 -- the highest vote
    votes real[] not null,      -- one per lab, highest first
    voters text[] not null,     -- the SCV behind each vote
    standing real,              -- the highest vote that no newer call overrules
    overruled_by text,          -- the SCV of that call, where it overrules any vote
    ratio real,                 -- P/(P+B) of the submission that set the score
    reasons text[] not null,    -- rule reasons, apart from the one that depends on the release date
    expert_date date,           -- of an expert panel's VUS or LP call (LB in the benign direction)
    gene_set text collate "C" not null,  -- its listed_genes, as one text
    gene text collate "C",      -- this and `consequence` are the variant's, copied so that they can be indexed
    consequence text collate "C",
    lof_doubt text,             -- why loss of function is in doubt, for a truncating variant
    first_flagged date,         -- the release with which it first had a high vote or a rule reason
    evidence_changed date,      -- the last release that added or changed one of its submissions
    outlook real,               -- that in `candidate`, with the multipliers for summaries; null if it is no candidate
    points smallint,            -- of the labs' ACMG codes together; null if none has a code
    points_towards smallint,    -- the same, with the sign turned in the benign direction, so that one index orders both
    primary key (variation_id, model_id, direction)
);
-- PostgreSQL combines two indexes only if they share no condition, so this one leaves the model and direction to the others.
create index ranking_gene_set on ranking (gene_set);

-- The sets in `ranking` and `candidate` that hold each gene, so that one index finds a variant by any of its genes.
create table gene_set (
    gene text collate "C" not null,
    gene_set text collate "C" not null,
    primary key (gene, gene_set)
);

-- The queue's orders, so that a page of a million rows is read and not sorted.
create index ranking_by_outlook on ranking (model_id, direction, outlook desc nulls last, variation_id);
create index ranking_by_points on ranking (model_id, direction, points_towards desc, score desc nulls last)
    where points_towards is not null;
create index ranking_by_score on ranking (model_id, direction, score desc nulls last, variation_id);
create index ranking_by_newest on ranking (model_id, direction, first_flagged desc nulls last, score desc nulls last)
    where first_flagged is not null;
create index ranking_by_oldest on ranking (model_id, direction, first_flagged, score desc nulls last)
    where first_flagged is not null;
create index ranking_gene on ranking (gene, model_id, direction);
create index on ranking (model_id, direction, evidence_changed);
create index on ranking (model_id, direction, stars) where stars <> 1;

-- For the queue's filters. Most of these index only the unusual rows.
create index on ranking (model_id, direction, (votes[2])) where votes[2] is not null;
create index on ranking (model_id, direction, consequence) where consequence <> 'missense variant';
create index on ranking (model_id, direction, status) where status <> 'VUS';
create index on ranking (model_id, direction) where lof_doubt is not null;
create index on ranking (model_id, direction) where expert_date is not null;
create index on ranking using gin (reasons);
create index on ranking (model_id, direction) where overruled_by is not null;

-- The planner's choice of index rests on knowing how common a second high vote is.
create statistics ranking_second_vote on (votes[2]) from ranking;

-- The model behind the outlooks.
create table outlook_model (
    single boolean primary key default true check (single),
    fitted text,        -- the JSON of a model that was fitted at this site; null for the one that is shipped
    computed_with text  -- the fingerprint of the model behind the stored outlooks; null while there are none
);
insert into outlook_model default values;

-- A few numbers for each variant of a gene, as one packed array: a week reads most of them, and could not read so many rows.
create table gene_record (
    gene text collate "C" primary key,  -- '' holds the variants that have no one gene
    loss_established boolean not null,  -- its truncating variants show that loss of function causes disease
    sites bytea not null                -- deflated
);
alter table gene_record alter sites set storage external;

-- Every VUS and conflicting variant, whatever the model. `ranking` has a wider row for each direction, for those
-- with a vote or a rule reason. The columns that both have mean the same.
create table candidate (
    variation_id integer primary key,
    outlook_pathogenic real not null,  -- before the multipliers for summaries
    outlook_benign real not null,
    reason_pathogenic smallint not null,  -- see ranking/outlook_reasons.py
    reason_benign smallint not null,
    evidence_changed date,
    stars smallint not null,
    status text not null,
    calls integer[] not null,
    gene_set text collate "C" not null,
    gene text collate "C",
    consequence text collate "C",
    lof_doubt text
);
create index candidate_by_pathogenic on candidate (outlook_pathogenic desc nulls last, variation_id);
create index candidate_by_benign on candidate (outlook_benign desc nulls last, variation_id);
create index candidate_gene_set on candidate (gene_set);
create index candidate_gene on candidate (gene);
create index candidate_changed on candidate (evidence_changed);
create index candidate_stars on candidate (stars) where stars <> 1;
create index candidate_consequence on candidate (consequence) where consequence <> 'missense variant';
create index candidate_status on candidate (status) where status <> 'VUS';
create index candidate_lof_doubt on candidate (lof_doubt) where lof_doubt is not null;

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

-- The prioritization table: the rows of `ranking`, and the candidates that have none there.
-- The branches have no conditions of their own, since only then can PostgreSQL merge their indexes in order.
create view priority as
select p.variation_id, p.direction, p.status, p.stars, p.calls, p.score, p.votes, p.voters, p.standing, p.overruled_by,
       p.ratio, p.gene_set, p.gene, p.consequence, p.lof_doubt, p.first_flagged, p.evidence_changed, p.outlook,
       p.reasons as stored_reasons, p.expert_date,
       case when p.expert_date < today.release_date - 730 then p.reasons || 'expert_call_old'::text else p.reasons end as reasons,
       p.points, p.points_towards
from (
    select true as in_ranking, model_id, variation_id, direction, outlook, status, stars, calls, gene_set, gene, consequence,
           lof_doubt, evidence_changed, score, votes, voters, standing, overruled_by, ratio, reasons, expert_date, first_flagged,
           points, points_towards
    from ranking
    union all
    select false, (select id from active_model), variation_id, 'pathogenic'::text, outlook_pathogenic, status, stars, calls, gene_set,
           gene, consequence, lof_doubt, evidence_changed, null::real, '{}'::real[], '{}'::text[], null::real, null::text,
           null::real, '{}'::text[], null::date, null::date, null::smallint, null::smallint
    from candidate
    union all
    select false, (select id from active_model), variation_id, 'benign'::text, outlook_benign, status, stars, calls, gene_set,
           gene, consequence, lof_doubt, evidence_changed, null::real, '{}'::real[], '{}'::text[], null::real, null::text,
           null::real, '{}'::text[], null::date, null::date, null::smallint, null::smallint
    from candidate
) p, todays_release today
where p.model_id = (select id from active_model)
  and case when p.in_ranking
           then p.status in ('VUS', 'conflicting') or p.reasons <> '{}' or p.expert_date < today.release_date - 730
           else (select true from ranking r
                 where (r.variation_id, r.model_id, r.direction) = (p.variation_id, p.model_id, p.direction)) is null end;


-- ==== Panels ====

-- A panel is a group's watch list.
create table panel (
    id integer generated always as identity primary key,
    name text not null,
    threshold real not null default 0.8 check (threshold > 0 and threshold <= 1),
    literature boolean not null default false,  -- it opted in to sending variant names to Europe PMC
    organisation text,  -- its own ClinVar submitter, as typed: an OrgID or a name
    org_scv text,       -- one of that submitter's SCVs, by which it is followed through a change of name
    org_id integer,
    org_name text,
    reported_release integer not null default 0,  -- release.id up to which changes have been reported
    reported_threshold real,                      -- the threshold at its last digest
    created_at timestamptz not null default now(),
    searched_release integer not null default 0   -- release.id last searched for changes of class while scores were missing
);
create unique index panel_name on panel (lower(name));

-- What a panel asked for. watched_gene and watched_variant are derived from it.
create table panel_entry (
    panel_id integer not null references panel on delete cascade,
    -- The last five are the first release's kinds of variant.
    kind text not null check (kind in ('gene', 'variant', 'unreadable', 'variation_id', 'hgvs', 'rsid', 'grch37', 'grch38')),
    key text collate "C" not null,  -- the form that is looked up: a gene is in upper case
    text text not null,             -- as typed
    since integer not null,         -- the last release.id when it was added: only later changes are news
    symbol text,                    -- a matched gene, in ClinVar's spelling
    lost_in integer,                -- release.id with which a matched gene left ClinVar
    variation_ids integer[] not null default '{}',
    suggestions text[],             -- for an unmatched gene; null until looked for
    outcome text not null default 'not_in_clinvar'
        check (outcome in ('matched', 'not_in_clinvar', 'ambiguous', 'not_understood')),
    note text,                      -- what was translated, or why it didn't match
    candidates integer[] not null default '{}',  -- the variants that an ambiguous name could be
    gene text collate "C",          -- the gene that is watched, in upper case and by today's symbol
    hgnc_id text,                   -- by which that gene is followed through a renaming
    primary key (panel_id, kind, key)
);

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

-- A variant that has lost all its submissions lives on where ClinVar says it was merged, or else where they went.
-- (The + 0 keeps the planner from walking the primary key for the minimum.)
create function heir(former integer) returns integer
language sql stable
return case when exists (select from submission where variation_id = former) then former else coalesce(
    (select min(variation_id + 0) from variant where replaces <> '{}' and replaces @> array[former]),
    (select min(s.variation_id) from change c join submission s using (scv)
     where c.former_variation_id = former),
    former
) end;

-- What a panel watched until an edit, kept until its next digest. If another entry now covers the same variant,
-- the changes since the dropped one was added are still news.
create table dropped_entry (
    panel_id integer not null references panel on delete cascade,
    gene text collate "C",  -- in upper case
    variation_ids integer[] not null,
    since integer not null
);
create index on dropped_entry (panel_id, gene);


-- ==== Digests, alerts and their delivery ====

-- Where a panel's digests go.
create table channel (
    id integer generated always as identity primary key,
    panel_id integer not null references panel on delete cascade,
    kind text not null check (kind in ('email', 'slack', 'teams', 'webhook')),
    label text not null,  -- all that is ever shown of it
    url text not null,
    secret text,          -- signs a webhook
    one_signature boolean not null default false,  -- its receiver was set up for 0.1.0, which never sent two
    unique (panel_id, url)
);

-- One message to a panel: the digest of a release, or a notice that one is late or failed.
create table digest (
    id integer generated always as identity primary key,
    panel_id integer not null references panel on delete cascade,
    kind text not null check (kind in ('release', 'backlog', 'notice')),
    key text not null,  -- what it is about, so that nothing is raised twice
    release_date date,
    model text,
    headline text not null,
    notes text[] not null default '{}',
    created_at timestamptz not null default now(),
    settled boolean not null default false,  -- the dismissed and snoozed variants among its rows have been brought back
    unique (panel_id, key)
);
create index digest_unsettled on digest (panel_id) where not settled;

-- A digest's rows. They keep what they said, whatever becomes of the variant.
create table alert (
    digest_id integer not null references digest on delete cascade,
    position integer not null,  -- from 1, most urgent first
    panel_id integer not null,
    variation_id integer not null,
    gene text,
    name text,
    reason text not null,       -- the most urgent of `reasons`
    reasons text[] not null,
    detail text not null,       -- the reasons in words
    score real,
    scv text,                   -- the deciding submission
    sentences text[] not null,
    former_status text,         -- at the digest before, or `absent`. This and `status` are null in the rows of 0.1.0
    status text,                -- at this digest, or `withdrawn`
    moved_by text[] not null default '{}',  -- the labs that moved the status or, if it stayed, raised the alert
    direction text check (direction in ('pathogenic', 'benign')),
    listed boolean not null default false,  -- it is on the panel's list of variants
    primary key (digest_id, position),
    unique (digest_id, variation_id)
);
create index on alert (panel_id, variation_id);

-- The changes of class in a panel's genes that a digest counted in one line. They are no alerts.
create table counted_change (
    like alert,
    tally text not null check (tally in ('new_pathogenic', 'benign')),  -- which line
    primary key (digest_id, position),
    foreign key (digest_id) references digest on delete cascade
);

-- The score that a changed submission had just before its change, until every panel has had that release.
create table earlier_score (
    release_id integer not null,
    scv text collate "C" not null,
    p_pathogenic real not null,
    primary key (release_id, scv)
);

-- A changed summary that had no score when its digest went out. A second digest judges it, once it has one.
create table unjudged (
    panel_id integer not null references panel on delete cascade,
    scv text collate "C" not null,
    summary text,  -- its text at the digest before
    p_pathogenic real,
    voted boolean not null default true,  -- it was a VUS call then, so that text's score was a vote
    primary key (panel_id, scv)
);

-- What was true of a variant at a recent digest and no longer is. Its return is a flip back, not news.
create table lapsed_fact (
    panel_id integer not null references panel on delete cascade,
    variation_id integer not null,
    fact text not null,
    held_on date not null,
    primary key (panel_id, variation_id, fact)
);

-- One row for each digest and channel, until it is delivered and after.
create table outbox (
    id bigint generated always as identity primary key,
    digest_id integer not null references digest on delete cascade,
    channel_id integer references channel on delete set null,  -- without one, it waits for the panel's next channel
    key uuid not null default gen_random_uuid(),               -- the same in every attempt
    attempts integer not null default 0,
    next_attempt_at timestamptz not null default now(),
    delivered_at timestamptz,
    error text,
    unique (digest_id, channel_id)
);
create index outbox_waiting on outbox (channel_id, id) where delivered_at is null;


-- ==== Users and their decisions ====

-- A user of the review app. There are no passwords.
create table account (
    id integer generated always as identity primary key,
    name text not null,
    admin boolean not null default false
);
create unique index on account (lower(name));

create table account_role (
    account_id integer not null references account on delete cascade,
    panel_id integer not null references panel on delete cascade,
    role text not null check (role in ('viewer', 'curator', 'manager')),
    primary key (account_id, panel_id)
);

-- Only a secret's SHA-256 is kept. A link opens sessions; a token is for the API, and has no end.
create table credential (
    digest bytea primary key,
    account_id integer not null references account on delete cascade,
    kind text not null check (kind in ('link', 'session', 'token')),
    expires_at timestamptz
);

-- Where a panel stands on a variant. One with no row is open.
create table decision (
    panel_id integer not null references panel on delete cascade,
    variation_id integer not null,
    state text not null default 'open' check (state in ('open', 'taken', 'dismissed', 'snoozed')),
    assignee text,
    reason text,
    snoozed_until date,
    returned_for text[],                    -- what was new, when it came back from being dismissed or snoozed
    seen jsonb not null default '[]',       -- its submissions when it was last decided
    settled_in integer not null default 0,  -- the last release.id that was checked for merges and new evidence
    decided_at timestamptz not null default now(),
    primary key (panel_id, variation_id),
    check (state <> 'dismissed' or reason is not null),
    check ((state = 'snoozed') = (snoozed_until is not null))
);
create index on decision (settled_in);
create index on decision (variation_id);

-- One thing that someone did, to one variant or to many. It is undone as a whole.
create table action (
    id integer generated always as identity primary key,
    panel_id integer not null references panel on delete cascade,
    at timestamptz not null default clock_timestamp(),
    actor text not null,  -- a name, so that the trail outlives the account
    verb text not null,
    detail text,
    note text,
    undone_by integer references action
);
create index on action (panel_id, id);
create index on action (undone_by) where undone_by is not null;

-- The variants that an action was about.
create table action_variant (
    action_id integer not null references action on delete cascade,
    variation_id integer not null,  -- follows merges
    decided_as integer not null,    -- the VariationID at the time
    before jsonb,                   -- the decision that the action replaced
    primary key (action_id, decided_as)
);
create index on action_variant (variation_id);

-- What an edit of a panel's list or rules replaced: to undo it, and to follow a link that has a former name.
create table panel_edit (
    action_id integer primary key references action on delete cascade,
    changed text[] not null,  -- 'list', and the names of rules
    former_rules jsonb not null,
    former_rows json  -- with the lab's own columns, so for the panel's members alone. Only the latest edits keep theirs
);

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

-- Decisions as they stand today: a snooze that has run out is open again.
create view current_decision as
select panel_id, variation_id, assignee, reason, decided_at,
       case when snoozed_until <= current_date then 'open' else state end as state,
       case when snoozed_until > current_date then snoozed_until end as snoozed_until,
       case when snoozed_until <= current_date then array['its snooze ended on ' || to_char(snoozed_until, 'YYYY-MM-DD')]
            else returned_for end as returned_for
from decision;


-- ==== Pooled evidence, sentence effects and papers ====

-- Ranking a variant replaces its row with an empty one, so a score here is never out of date.
create table pooled (
    model_id integer not null,
    variation_id integer not null,
    job_id bigint,        -- the one job that may fill this row
    pooled_score real,    -- P(P/LP) of the labs' evidence together
    pooled_benign real,
    best_single real,     -- the highest P(P/LP) of any one of those labs' summaries
    pooled_reason text,   -- null unless the labs hold different parts of the pathogenic evidence
    primary key (model_id, variation_id)
);
create index pooled_order on pooled (model_id, pooled_score desc) where pooled_score is not null;
create index pooled_benign_order on pooled (model_id, pooled_benign desc) where pooled_benign is not null;
create index pooled_waiting on pooled (model_id, job_id) where pooled_score is null;

create view active_pooled as
select variation_id, pooled_score, pooled_benign, best_single, pooled_reason
from pooled
where model_id = (select id from active_model) and pooled_score is not null;

-- A row is found by the hash of a submission's current summary, so a reworded one has none.
create table sentence_effect (
    model_id integer not null,
    summary_hash bytea not null,
    effects jsonb not null,  -- for each kept sentence: start, end, pathogenic, uncertain, benign, label_without
    primary key (model_id, summary_hash)
);

create function summary_hash(summary text) returns bytea
language sql stable parallel safe
return sha256(convert_to(summary, 'utf8'));

-- When the jobs that follow the top of the queues last started.
create table queue_round (
    kind text primary key,
    stamp text not null default '',                       -- what the queues depended on then
    repeat_at timestamptz not null default 'infinity',    -- when to go again, if nothing changes
    paused_until timestamptz not null default '-infinity' -- after an outage
);
insert into queue_round (kind) values ('explain'), ('literature');

-- When Europe PMC was last searched for a variant, and when it is next due.
create table literature_search (
    variation_id integer primary key,
    searched_at timestamptz,  -- null until a search has succeeded
    due_at timestamptz not null,
    papers_read integer not null default 0,
    complete boolean not null default false  -- no hit was left unread
);

-- Papers with a positive passage.
create table literature_paper (
    variation_id integer not null,
    pmcid text not null,
    pmid text,
    title text not null,
    journal text,
    year text,
    code text not null check (code in ('PS3', 'BS3', 'unclear')),
    probability real not null,
    passages jsonb not null,
    found_at timestamptz not null default now(),
    first_author text,  -- the surname, since labs cite many papers by that and the year alone
    primary key (variation_id, pmcid)
);

-- The papers that a panel's digests have named, so that none is named twice.
create table literature_reported (
    panel_id integer not null references panel on delete cascade,
    variation_id integer not null,
    pmcid text not null,
    primary key (panel_id, variation_id, pmcid)
);
