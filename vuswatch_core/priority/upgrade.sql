-- name: missing
select computed_with is null and exists (select from release) as missing from outlook_model;
