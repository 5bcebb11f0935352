-- name: clear
delete from pooled where model_id = %(model)s and variation_id in ({variants});

-- name: expect
insert into pooled (model_id, variation_id) select %s, unnest(%b::integer[]);
