-- name: items
select s.scv, s.summary, concat(coalesce(s.org_id::text, s.submitter), '/', v.gene) as lab_and_gene
from outcome o
join submission s using (scv)
join variant v using (variation_id)
where o.job_id = %s
order by s.scv;

-- name: known
select evidence_hash from score where model_id = %s and evidence_hash = any(%b::bytea[]);

-- name: lock_variants
-- In one order, so that two jobs can't deadlock. Whoever ranks a variant second then sees the other's scores.
select variation_id from variant
where variation_id in (select variation_id from outcome join submission using (scv) where job_id = %s)
order by variation_id
for no key update;

-- name: store_scores
insert into score
select %(model)s, decode(hash, 'hex'), p[1], p[2], p[3], cut
from json_to_recordset(%(rows)s::json) as new (hash text, p real[], cut boolean)
order by hash
on conflict do nothing;

-- name: store_outcomes
update outcome o
set status = new.status, job_id = null, sentences = new.sentences, template_id = new.template_id,
    codes = new.codes, suspects_pathogenic = new.suspects_pathogenic,
    p_pathogenic = score.p_pathogenic, p_uncertain = score.p_uncertain, p_benign = score.p_benign,
    cut = new.cut or score.cut is true
from json_to_recordset(%(rows)s::json) as new (
    scv text, status text, hash text, cut boolean, sentences jsonb, codes jsonb, suspects_pathogenic boolean, template_id bigint
)
left join score on score.model_id = %(model)s and score.evidence_hash = decode(new.hash, 'hex')
where o.model_id = %(model)s and o.scv = new.scv collate "C" and o.job_id = %(job)s
returning o.status, o.p_pathogenic, (select label from submission where scv = o.scv);
