-- name: accounts
-- Every account, or the one with this name or id, with its role in each panel.
select a.id, a.name, a.admin,
       coalesce(jsonb_object_agg(p.name, r.role) filter (where p.id is not null), '{}') as roles
from account a
left join account_role r on r.account_id = a.id
left join panel p on p.id = r.panel_id
where (%(name)s::text is null or lower(a.name) = lower(%(name)s)) and (%(id)s::integer is null or a.id = %(id)s)
group by a.id
order by lower(a.name);

-- name: add
insert into account (name, admin) values (%s, %s) on conflict do nothing returning id;

-- name: remove
delete from account where id = %s;

-- name: grant
insert into account_role (account_id, panel_id, role) values (%s, %s, %s)
on conflict (account_id, panel_id) do update set role = excluded.role;

-- name: remove_role
delete from account_role where account_id = %s and panel_id = %s;

-- name: issue
with expired as (delete from credential where expires_at < now())
insert into credential (digest, account_id, kind, expires_at)
values (%(digest)s, %(account)s, %(kind)s, now() + %(life)s::interval);

-- name: holder
-- A session in use is extended, at most once a day so that reading a page rarely writes.
with valid as (
    select * from credential
    where digest = %(digest)s and kind = %(kind)s and (expires_at is null or expires_at > now())
), renewed as (
    update credential c set expires_at = now() + %(life)s::interval
    from valid
    where c.digest = valid.digest and c.kind = 'session' and c.expires_at < now() + %(life)s::interval - interval '1 day'
)
select account_id from valid;

-- name: end
delete from credential where digest = %s;

-- name: end_token
delete from credential where account_id = %s and kind = 'token';

-- name: revoke
delete from credential where account_id = %s;
