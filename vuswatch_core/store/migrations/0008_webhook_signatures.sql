-- A secret that is base64 with no whsec_ gets two signatures. The receivers that exist already may compare the header
-- as a whole, so their channels keep one until their secret changes.
alter table channel add column one_signature boolean not null default false;
update channel set one_signature = true where kind = 'webhook';
