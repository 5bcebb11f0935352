"""The lists that have a format of their own: PanelApp's, VCF and BED."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from vuswatch_core.clinvar import genes, genome
from vuswatch_core.clinvar.names import SYMBOL
from vuswatch_core.errors import UserError
from vuswatch_core.files import Source
from vuswatch_core.panels.columns import chromosome
from vuswatch_core.panels.entries import Entry, gene, unreadable, variant

RATINGS = {"green": 3, "amber": 2, "red": 1}
"""PanelApp's confidence levels. Some exports give green as 4."""

_BED_ROW = re.compile(r"(?:chr[\w.]+|\d\d?|[XYM]|MT)\s+\d+\s+\d+(?:\s|$)", re.I)
_NO_ALLELE = (".", "*", "<*>", "<NON_REF>")


def is_rating(cell: str) -> bool:
    return cell.lower() in RATINGS or bool(re.fullmatch(r"[0-4](\.0)?", cell))


def rating(level: object) -> int:
    text = str(level).lower()
    return int(float(text)) if re.fullmatch(r"\d(\.0)?", text) else RATINGS.get(text, 0)


def from_json(source: Source, panel: str | None) -> list[tuple[Entry, int | None]]:
    """Each entry of a PanelApp panel, a page of its genes or an array of symbols, with its rating if it has one."""
    documents = list(_documents(source))
    items = [item for document in documents for item in (document if isinstance(document, list) else [document])]
    try:
        panels = [item for item in items if isinstance(item, dict) and ("genes" in item or "results" in item)]
        if len(panels) > 1 or (panels and panel):
            panels = [_chosen(source.name, panels, panel)]
        if panels and panels[0].get("next"):
            raise UserError(f"{source.name} is one page of a longer list: download the whole panel")
        return list(map(_rated, panels[0]["genes" if "genes" in panels[0] else "results"] if panels else items))
    except (KeyError, TypeError, AttributeError):
        raise UserError(f"{source.name} is JSON, but neither a PanelApp panel nor an array of symbols") from None


def _documents(source: Source) -> Iterator[Any]:
    text, start = source.text, 0
    while found := re.compile(r"\S").search(text, start):
        try:
            document, start = json.JSONDecoder(strict=False).raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            raise UserError(f"{source.name} is not valid JSON: {error}") from None
        yield document


def _chosen(name: str, panels: list[dict[str, Any]], wanted: str | None) -> dict[str, Any]:
    for panel in panels:
        if wanted and wanted.casefold() in (str(panel.get("id")), str(panel.get("name")).casefold()):
            return panel
    held = ", ".join(f"{panel.get('id')} ({panel.get('name')})" for panel in panels[:10])
    raise UserError(f"{name} holds the PanelApp panels {held}: choose one with --panelapp ID")


def _rated(item: Any) -> tuple[Entry, int | None]:
    if not isinstance(item, dict):
        return gene(item), None
    symbol = (item.get("gene_data") or {}).get("gene_symbol") or item["entity_name"]
    return gene(symbol), rating(item["confidence_level"]) if "confidence_level" in item else None


def is_vcf(text: str) -> bool:
    return bool(re.search(r"(?im)^(##fileformat=VCF|#CHROM\s+POS\s)", text[:100_000]))


def from_vcf(source: Source, build: str | None) -> Iterator[Entry]:
    """Every alternate allele. Nothing right of the ALT column is read, so no sample is ever stored or quoted."""
    build = _vcf_build(source, build)
    for number, line in enumerate(source.text.split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        cells = line.upper().split(maxsplit=5)[:5]
        if len(cells) < 5 or not re.fullmatch(r"[0-9]{1,10}", cells[1]):
            raise UserError(f"{source.name}, line {number}: a VCF record begins with CHROM, POS, ID, REF and ALT")
        contig, start, _, ref, alts = cells
        place = f"{build}:{chromosome(contig) or contig}-{start}-{ref}"
        for alt in [alt for alt in alts.split(",") if alt not in _NO_ALLELE] or [alts]:
            if not chromosome(contig):
                found = unreadable(f"{place}-{alt}", f"{contig} is not a chromosome of {build}")
            elif not re.fullmatch("[ACGTN]+", alt):
                found = unreadable(f"{place}-{alt}", "its ALT gives no bases")
            else:
                found = variant(f"{place}-{alt}")
            yield replace(found, line=number)


def _vcf_build(source: Source, given: str | None) -> str:
    """The contigs' lengths or accessions are surer than the name of a reference file."""
    header = " ".join(re.findall(r"(?im)^##(?:reference|assembly|contig)=.*", source.text))
    builds = {genome.BUILD_OF_LENGTH.get(length) for length in re.findall(r"length=(\d+)", header)}
    builds |= {genome.CONTIGS.get(contig, (None,))[0] for contig in re.findall(r"(?m)^NC_\S+", source.text)}
    if len(builds - {None}) > 1:
        raise UserError(f"{source.name} has contigs of both GRCh37 and GRCh38")
    stated = next(filter(None, builds), None) or genome.named_build(header)
    if given and stated and given != stated:
        raise UserError(f"{source.name} says that it is on {stated}, not {given}")
    if build := given or stated:
        return build
    raise UserError(f"{source.name} does not say its genome build: give --build GRCh37 or --build GRCh38")


def _bed_lines(source: Source) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(source.text.split("\n"), 1):
        if line.strip() and not re.match(r"#|track\b|browser\b", line):
            yield number, line.strip()


def is_bed(source: Source) -> bool:
    lines = [line for _, line in islice(_bed_lines(source), 50)]
    return sum(bool(_BED_ROW.match(line)) for line in lines) * 2 > len(lines)


def from_bed(source: Source) -> list[Entry]:
    """The column that names the genes, also as in `ABC1_exon2`. Regions themselves can't be watched."""
    rows = {number: [re.split(r"[_|:;,]", cell)[0] for cell in line.split()[3:]] for number, line in _bed_lines(source)}
    scores: Counter[int] = Counter()
    for cells in islice(rows.values(), 1000):
        for place, cell in enumerate(cells):
            scores[place] += 10 if genes.approved(cell) else _is_plain_symbol(cell)
    if not scores.total():
        raise UserError(f"{source.name} has regions, but no column of genes: vuswatch watches genes and variants")
    column = max(scores, key=lambda place: scores[place])
    found = []
    for number, cells in rows.items():
        cell = "".join(cells[column : column + 1])
        named = gene(cell) if cell.strip(".") else unreadable(f"line {number}", "the region names no gene")
        found.append(replace(named, line=number))
    return found


def _is_plain_symbol(cell: str) -> bool:
    return cell.isupper() and bool(SYMBOL.fullmatch(cell)) and not re.fullmatch(r"[ACGTN]+|[NX][MRC]|ENST.*", cell)
