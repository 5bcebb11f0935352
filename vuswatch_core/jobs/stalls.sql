-- name: scoring
-- A job that has an error but no failure was postponed by an outage.
select count(*) filter (where kind = 'score') as pending,
       count(*) filter (where lease_until > now()) as running,
       min(error) filter (where kind = 'score' and failures = 0) as outage
from job
where state = 'pending';
