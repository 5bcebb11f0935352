-- name: every
select * from panel order by lower(name);

-- name: find
select * from panel where lower(name) = lower(%s);

-- name: rows
select * from panel_row where panel_id = %s order by position;

-- name: entries
-- Each with its first row, and with how many rows name it.
select e.*, coalesce(r.rows, 1) as rows, r.lines, r.source
from panel_entry e
left join (
    select kind, key, count(*) as rows, array_remove(array_agg(line order by position), null) as lines,
           (array_agg(source order by position))[1] as source
    from panel_row where panel_id = %(panel)s group by kind, key
) r using (kind, key)
where e.panel_id = %(panel)s
order by kind <> 'gene', kind = 'unreadable', key;

-- name: is_loaded
select exists (select from release) as loaded;

-- name: overview
select name, threshold, organisation, literature, counts.*,
       (select count(*) from channel where panel_id = panel.id) as channels,
       (select release_date from release where id <= reported_release and not partial order by id desc limit 1) as reported
from panel,
lateral (
    select count(*) filter (where kind = 'gene') as genes,
           count(*) filter (where kind not in ('gene', 'unreadable')) as variants,
           count(*) filter (where kind = 'unreadable' or (outcome <> 'matched' and exists (select from release))) as unmatched
    from panel_entry where panel_id = panel.id
) counts
order by lower(name);
