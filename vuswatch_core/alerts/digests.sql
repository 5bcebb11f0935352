-- name: due
-- Panels that have not had the last full release, or have had nothing yet; and those with a summary that a digest
-- went out without, and that has been read since.
select panel.id, last_release.id > greatest(reported_release, searched_release) as unsearched
from panel, last_release
where last_release.id > reported_release
   or not exists (select from digest where panel_id = panel.id and kind <> 'notice')
   or exists (
       select from unjudged join outcome using (scv)
       where panel_id = panel.id and model_id = (select id from active_model) and job_id is null
   );

-- name: take_panel
select * from panel where id = %s for no key update skip locked;

-- name: scores_are_coming
-- Whether the changes of class in the releases that this panel has not had may still wait for the votes.
select (%(scoring_here)s or exists (select from live_worker) or exists (select from job where lease_until > now()))
       and not exists (select from scoring_outage where since < now() - %(longest_outage)s)
       and not exists (
           select from release, panel
           where panel.id = %(panel)s and release.id > greatest(reported_release, searched_release)
             and not partial and not baseline and loaded_at < now() - %(longest_wait)s
       ) as coming;

-- name: searched
update panel set searched_release = (select id from last_release) where id = %(panel)s;

-- name: scoring
-- Some of the panel's VUS whose jobs are in this state. Watched VUS have the first two priorities to themselves,
-- so the jobs of a backfill elsewhere need not be read.
select count(*), array_agg(scv order by scv) as scvs
from (
    select scv
    from job
    join outcome o on o.job_id = job.id
    join submission s using (scv)
    join variant v using (variation_id)
    where job.model_id = (select id from active_model) and job.state = %(state)s
      and (job.priority <= %(watched_vus_of_backfill)s or %(state)s = 'failed') and s.label = 'VUS'
      and ((select bool_or(listed in (select gene from watched_gene where panel_id = %(panel)s))
            from unnest(listed_genes(v.genes)) listed)
           or variation_id in (select variation_id from watched_variant where panel_id = %(panel)s))
    limit case when %(state)s = 'pending' then 1 end
) found;

-- name: span
-- What the next digest covers. A baseline's differences are not news, nor is an excerpt from before the first one.
with unreported as (
    select * from release where id > %(reported)s and id >= (select min(id) from release where not partial)
)
select id, release_date, id > %(reported)s as advanced,
       not exists (select from digest where panel_id = %(panel)s and kind <> 'notice') as first,
       array(select id from unreported where not baseline) as releases,
       array(select distinct release_date from unreported where not baseline and not partial order by 1) as dates,
       exists (select from unreported where baseline) as baseline
from last_release;

-- name: unjudged
select count(*) from unjudged where panel_id = %(panel)s;

-- name: backlog
select count(*) filter (where tier > 0) as high, count(*) filter (where tier = 2) as twice,
       count(*) filter (where tier = 0 and reasons <> '{}') as flagged
from (
    select tier(standing, votes[2], %(threshold)s::real), reasons
    from priority
    where direction = 'pathogenic' and (standing >= %(threshold)s::real or reasons <> '{}')
      and (gene_set in (select gene_set from gene_set join watched_gene using (gene) where panel_id = %(panel)s)
           or variation_id in (select variation_id from watched_variant where panel_id = %(panel)s))
) queue;

-- name: lost_genes
select text from panel_entry where panel_id = %(panel)s and lost_in > %(reported)s order by key;

-- name: take_list_notices
with taken as (delete from list_notice where panel_id = %(panel)s returning id, text) select text from taken order by id;

-- name: reported
update panel
set reported_threshold = threshold,
    reported_release = case when %(compared)s then (select max(id) from release) else reported_release end
where id = %(panel)s;
delete from earlier_score where release_id <= (select min(reported_release) from panel);
delete from late_gene where release_id <= (select min(reported_release) from panel);
