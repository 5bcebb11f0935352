-- name: get
select name, revision, filter, sentence_model, checkpoint_fingerprint, filter_fingerprint from model where id = %s;

-- name: id_of
select id from model where state = %s;

-- name: active
select name, revision, filter, sentence_model, checkpoint_fingerprint, filter_fingerprint from active_model;

-- name: replace
update model
set (name, revision, filter, sentence_model, checkpoint_fingerprint, filter_fingerprint)
  = (%(name)s, %(revision)s, %(filter)s, %(sentence_model)s, %(checkpoint_fingerprint)s, %(filter_fingerprint)s)
where id = %(id)s
  and (name, revision, filter, sentence_model, checkpoint_fingerprint, filter_fingerprint) is not distinct from
      (%(old_name)s, %(old_revision)s, %(old_filter)s, %(old_sentence_model)s, %(old_checkpoint_fingerprint)s,
       %(old_filter_fingerprint)s);

-- name: insert_next
insert into model (state, name, revision, filter, sentence_model, checkpoint_fingerprint, filter_fingerprint)
values ('next', %(name)s, %(revision)s, %(filter)s, %(sentence_model)s, %(checkpoint_fingerprint)s, %(filter_fingerprint)s)
returning id;

-- name: next_is_ready
-- A text that fails under both models doesn't hold the switch up. One that only the next model fails on does,
-- as its row would drop out of the table.
select exists (
    select from model
    where state = 'next' and filter_fingerprint is not null
      and not exists (select from job where model_id = model.id and kind = 'score' and job.state = 'pending')
      and not exists (
          select from job
          join outcome new on new.job_id = job.id
          join outcome old on old.model_id = (select id from active_model) and old.scv = new.scv
          where job.model_id = model.id and job.state = 'failed' and old.status = 'scored'
      )
) as ready;

-- name: keep_first_flagged
update ranking new set first_flagged = old.first_flagged
from ranking old
where old.model_id = %(model)s and new.model_id = (select id from model where state = 'next')
  and (old.variation_id, old.direction) = (new.variation_id, new.direction)
  and old.first_flagged < new.first_flagged;

-- name: forget
update model set state = 'retired' where id = %(model)s;
delete from job where model_id = %(model)s;
delete from outcome where model_id = %(model)s;
delete from score where model_id = %(model)s;
delete from ranking where model_id = %(model)s;
delete from pooled where model_id = %(model)s;
delete from sentence_effect where model_id = %(model)s;

-- name: activate
update model set state = 'active', activated_at = now() where state = 'next';
update job set priority = priority - %(next_model)s where kind = 'score' and priority >= %(next_model)s;
