-- name: next_id
select coalesce(max(id), 0) + 1 as id from release;

-- name: vacuum
-- A first load that was cut short can have left gigabytes of dead rows.
vacuum submission, variant;

-- name: insert
insert into release (id, release_date, format, partial, baseline, source, added, changed, removed, unchanged, unknown_terms)
values (%(id)s, %(release_date)s, %(format)s, %(partial)s, %(baseline)s, %(source)s,
        %(added)s, %(changed)s, %(removed)s, %(unchanged)s, %(unknown_terms)s);

-- name: analyze
analyze submission (scv, variation_id, kind, label, term, review_status, stars),
        submission_part (scv, variation_id), variant_part (variation_id), variant (variation_id), change (release_id, kind, former_variation_id);

-- name: analyze_results
analyze outcome (model_id, scv, status, job_id), job, ranking;
