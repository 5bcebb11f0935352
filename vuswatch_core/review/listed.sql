-- name: rows
-- Every row but the genes. An unreadable row counts if it was given as a variant, or came in a file of variants.
select key, text, source, line, outcome, note, variation_ids, cells::text as cells_json
from listed_row
where panel_id = %(panel)s and kind <> 'gene'
  and (kind <> 'unreadable' or list = 'variants'
       or source in (select source from panel_row where panel_id = %(panel)s and kind not in ('gene', 'unreadable')))
order by position;
