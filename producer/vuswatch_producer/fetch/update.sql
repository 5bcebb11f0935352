-- name: is_known
-- Only while the store is where that check left it: a release loaded by hand since then may be an older one.
-- A new reader reads the files again, unless that would undo an excerpt that was loaded after them.
select exists (
    select from update_check
    where checksum = %(checksum)s and release_id = (select id from last_release)
      and (reader_version = %(reader)s or release_id < (select max(id) from release))
) as known;

-- name: record
insert into update_check (result, checksum, error, reader_version, release_id)
values (%(result)s, %(checksum)s, %(error)s, %(reader)s, (select id from last_release));
