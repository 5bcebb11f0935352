-- name: names
select variation_id, name from variant where variation_id = any(%s::integer[]) order by variation_id;
