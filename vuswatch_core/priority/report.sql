-- name: submissions
select s.*, e.effects
from scored_submission s
left join sentence_effect e
  on s.status = 'scored' and e.model_id = (select id from active_model) and e.summary_hash = summary_hash(s.summary)
where s.variation_id = %s;

-- name: pooled
select pooled_score, pooled_benign, best_single, pooled_reason from active_pooled where variation_id = %s;
