-- name: unexplained
-- The summaries behind each variant's two highest votes, which are those that set its place.
select s.summary
from unnest(%(variants)s::integer[]) with ordinality as top (variation_id, place)
join priority p on p.variation_id = top.variation_id and p.direction = 'pathogenic'
cross join unnest(p.voters[:2]) with ordinality as voter (scv, turn)
join scored_submission s on s.scv = voter.scv collate "C" and s.status = 'scored'
where jsonb_array_length(jsonb_path_query_array(s.sentences, 'strict $[*][3] ? (@ == true)')) <= %(sentences)s
  and not exists (
      select from sentence_effect e
      where e.model_id = (select id from active_model) and e.summary_hash = summary_hash(s.summary)
  )
order by place, turn;

-- name: store
insert into sentence_effect values (%s, summary_hash(%s), %s) on conflict do nothing;
