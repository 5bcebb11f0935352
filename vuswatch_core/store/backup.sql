-- name: use_portable_text_formats
-- Values are kept as text, which any later PostgreSQL reads back exactly under these settings.
set local datestyle = 'ISO';
set local intervalstyle = 'postgres';
set local extra_float_digits = 3;
set local bytea_output = 'hex';
set local statement_timeout = 0;

-- name: tables
-- Read from the catalog, so that a table which a later migration adds can't be forgotten.
select c.relname::text as name, array_agg(a.attname::text order by a.attnum) as columns
from pg_class c
join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped and a.attgenerated = ''
where c.relnamespace = current_schema()::regnamespace and c.relkind = 'r'
group by c.relname
order by c.relname;

-- name: sequences
select sequencename::text as name, last_value from pg_sequences
where schemaname = current_schema() and last_value is not null;

-- name: set_sequence
select setval(oid, %(last_value)s) from pg_class
where relnamespace = current_schema()::regnamespace and relkind = 'S' and relname = %(name)s;

-- name: objects
-- The schema's tables, views, functions and types. What is dropped along with one of them is left out, and so is
-- what belongs to an extension.
select (pg_identify_object(d.classid, d.objid, 0)).*
from pg_depend d
where d.refclassid = 'pg_namespace'::regclass and d.refobjid = current_schema()::regnamespace
  and d.classid in ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_type'::regclass)
  and not exists (
      select from pg_depend part
      where part.classid = d.classid and part.objid = d.objid and part.objsubid = 0 and part.deptype in ('e', 'i', 'a')
  );

-- name: set_aside_while_loading
-- Pairs of statements, to run before and after the rows are loaded. Indexes are quicker to build afterwards,
-- foreign keys would dictate an order of tables, and triggers would fire a second time.
select 1 as step, format('drop index %s', i.indexrelid::regclass) as set_aside, pg_get_indexdef(i.indexrelid) as put_back
from pg_index i join pg_class c on c.oid = i.indrelid
where c.relnamespace = current_schema()::regnamespace and c.relkind = 'r'
  and not exists (select from pg_constraint where conindid = i.indexrelid)
union all
select 2, format('alter table %s drop constraint %I', conrelid::regclass, conname),
       format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
from pg_constraint
where connamespace = current_schema()::regnamespace and contype = 'f'
union all
select 3, format('alter table %s disable trigger user', oid::regclass),
       format('alter table %s enable trigger user', oid::regclass)
from pg_class
where relnamespace = current_schema()::regnamespace and relkind = 'r' and relhastriggers
order by step;

-- name: live_workers
-- A worker that was killed a moment ago is still listed, so none counts unless some other client is connected.
select count(*) as workers from live_worker
where exists (select from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid());
