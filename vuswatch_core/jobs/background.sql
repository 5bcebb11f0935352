-- name: state
select request, step, share_done, load_problem, scoring_problem,
       exists (select from job where state = 'pending') as jobs_pending,
       (select count(*) from job where state = 'failed') as jobs_failed,
       (select name is not null from active_model) as model_chosen
from (select) always_one_row left join background_work on true;

-- name: start
insert into background_work default values
on conflict (single) do update set step = null, share_done = null, scoring_problem = null;

-- name: ask
insert into background_work (request) values (%s)
on conflict (single) do update set request = excluded.request, load_problem = null where background_work.request is null;

-- name: end_request
update background_work set request = null, load_problem = %s;

-- name: report_step
update background_work set step = %s, share_done = %s;

-- name: report_scoring_problem
update background_work set scoring_problem = %(problem)s where scoring_problem is distinct from %(problem)s;
