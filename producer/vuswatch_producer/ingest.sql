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
analyze outcome (model_id, scv, status, job_id), job, ranking, candidate;

-- name: last_release
-- Its date is the last that can be believed: a release that is dated in the future must not keep later ones out.
select id, format, added + changed + unchanged as submissions, id in (select id from misdated_release) as misdated,
       (select release_date from release
        where not partial and id not in (select id from misdated_release) and id >= (select max(id) from release where baseline)
        order by id desc limit 1) as release_date
from last_release;

-- name: today
select release_date from todays_release;

-- name: correct_dates
-- A misdated release is given the day on which it was loaded, or this release's date if that is earlier.
update ranking set evidence_changed = least(misdated.loaded_at::date, %(dated)s)
from misdated_release misdated where evidence_changed = misdated.release_date;
update candidate set evidence_changed = least(misdated.loaded_at::date, %(dated)s)
from misdated_release misdated where evidence_changed = misdated.release_date;
update release set release_date = least(loaded_at::date, %(dated)s) where id in (select id from misdated_release);

-- name: go_back_in_time
-- Nothing can have been flagged, or have held, after the release that the store now stands at.
update ranking set first_flagged = %(dated)s where first_flagged > %(dated)s;
update lapsed_fact set held_on = %(dated)s where held_on > %(dated)s;
