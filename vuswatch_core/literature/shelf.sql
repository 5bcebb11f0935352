-- name: variant
select name, gene, rsid, names from variant where variation_id = %s;

-- name: search
select searched_at::date::text as searched_on, papers_read, complete
from literature_search
where variation_id = %s and searched_at is not null;

-- name: papers
select variation_id, pmcid, pmid, title, first_author, journal, year, code, probability, passages,
       found_at::date::text as found_on
from literature_paper
where variation_id = %s
order by probability desc, pmcid;

-- name: submissions
select variation_id, scv, pmids, summary from submission where variation_id = any(%s::integer[]) order by scv;

-- name: unreported
select l.variation_id, pmcid, pmid, title, first_author, year, code, passages -> 0 ->> 'text' as passage
from literature_paper l
join priority p on p.variation_id = l.variation_id and p.direction = 'pathogenic'
where (select literature from panel where id = %(panel)s)
  and (p.gene_set in (select gene_set from gene_set join watched_gene using (gene) where panel_id = %(panel)s)
       or l.variation_id in (select variation_id from watched_variant where panel_id = %(panel)s))
  and not exists (
      select from literature_reported r
      where (r.panel_id, r.variation_id, r.pmcid) = (%(panel)s, l.variation_id, l.pmcid)
  )
order by l.variation_id, probability desc, pmcid;

-- name: mark
insert into literature_reported values (%s, %s, %s) on conflict do nothing;

-- name: due
select variation_id, name, gene, rsid, names
from unnest(%s::integer[]) with ordinality as wanted (variation_id, place)
join variant using (variation_id)
left join literature_search using (variation_id)
where due_at is null or due_at <= now()
order by due_at nulls first, place;

-- name: searched
-- Due a little early, so that a weekly run at the same hour finds it due.
insert into literature_search (variation_id, searched_at, due_at, papers_read, complete)
values (%(id)s, now(), now() + %(days)s * interval '1 day' - interval '2 hours', %(read)s, %(complete)s)
on conflict (variation_id) do update
set (searched_at, due_at, papers_read, complete)
  = (excluded.searched_at, excluded.due_at, excluded.papers_read, excluded.complete);

-- name: defer
insert into literature_search (variation_id, due_at) values (%s, now())
on conflict (variation_id) do update set due_at = now();

-- name: drop
delete from literature_paper where variation_id = %s and pmcid = any(%s::text[]);

-- name: keep
insert into literature_paper (variation_id, pmcid, pmid, title, journal, year, code, probability, passages, first_author)
values (%(id)s, %(pmcid)s, %(pmid)s, %(title)s, %(journal)s, %(year)s, %(code)s, %(probability)s, %(passages)s, %(first_author)s)
on conflict (variation_id, pmcid) do update
set (pmid, title, journal, year, code, probability, passages, first_author)
  = (excluded.pmid, excluded.title, excluded.journal, excluded.year, excluded.code, excluded.probability, excluded.passages,
     excluded.first_author);
