"""A variant's evidence map, codes, pooled score and papers, as lines for a terminal."""

import textwrap
from functools import partial
from typing import Any

Row = dict[str, Any]

_HEADS = ("pop", "comp", "func", "cases", "segr", "novo", "allel", "LoF", "resid")
_MARKS = {"pathogenic": "P", "benign": "B", "mixed": "P/B", "neutral": "~", "absent": "none"}
_LAB_WIDTH = 36
_wrapped = textwrap.TextWrapper(108, initial_indent="  ", subsequent_indent="    ").wrap
PASSAGES_SHOWN = 3


def evidence_lines(variant: Row) -> list[str]:
    lines = _matrix(variant["evidence_map"]) + _codes(variant["acmg"])
    if pooled := variant["pooled"]:
        scores = f"{pooled['pooled_score']:.3f} (the best single summary: {pooled['best_single']:.3f})"
        lines += ["", f"Pooled score {scores}. {pooled['pooled_reason'] or ''}".rstrip()]
    if found := variant["literature"]:
        read = f"{found['papers_read']} read{'' if found['complete'] else ', not all of the hits'}"
        lines += ["", f"Papers, searched on {found['searched_on']}: {len(found['papers'])} positive of {read}"]
        lines += [f"  {line}" for paper in found["papers"] for line in paper_lines(paper)]
    return lines


def _grid_line(columns: list[str], title: str, cells: Row, total: object = "") -> str:
    marks = "".join(f"{cells.get(column, '.'):<6}" for column in columns)
    return f"  {title[:_LAB_WIDTH]:<{_LAB_WIDTH}}  {marks}{total}".rstrip()


def _mark(cell: Row) -> str:
    return f"{_MARKS[cell['direction']]}{'' if cell['sure'] else '?'}{'*' if cell['internal'] else ''}"


def _matrix(evidence: Row) -> list[str]:
    if not evidence["labs"]:
        return []
    row = partial(_grid_line, evidence["types"])
    lines = [
        "",
        "Evidence (P pathogenic, B benign, ~ neutral, none: the lab found none; ? unsure, * the lab's own data)",
    ]
    lines.append(row("", dict(zip(evidence["types"], _HEADS, strict=True))))
    for lab in evidence["labs"]:
        lines.append(row(lab["lab"], {kind: _mark(cell) for kind, cell in lab["cells"].items()}))
    lines.append(row("pieces (a paper counts once)", {kind: t["pieces"] for kind, t in evidence["totals"].items()}))
    if evidence["gaps"]:
        caveat = f" (unread summaries: {len(evidence['unread'])})" if evidence["unread"] else ""
        lines.append(f"  No lab has: {', '.join(evidence['gaps']).replace('_', ' ')}{caveat}")
    if evidence["ask_for_cases"]:
        lines.append(f"  Ask for cases: {'; '.join(evidence['ask_for_cases'])}")
    return lines


def _codes(acmg: Row) -> list[str]:
    if not acmg["labs"]:
        return []

    def points(codes: Row) -> Row:
        return {name: f"{code['points']:+d}{'' if code['stated'] else 'i'}" for name, code in codes.items()}

    row = partial(_grid_line, acmg["codes"])
    lines = ["", "ACMG codes, in points (i: the lab states no codes, and a model inferred this from its summary)"]
    lines.append(row("", {name: name for name in acmg["codes"]}, "total"))
    for lab in acmg["labs"]:
        note = "" if lab["pooled"] else " (before the expert panel: not counted)"
        lines.append(row(lab["lab"], points(lab["cells"]), f"{lab['points']}{note}"))
    lines += [row("together (a code counts once)", points(acmg["pooled"]), acmg["points"]), f"  {acmg['in_words']}", ""]
    for name in acmg["codes"]:
        for lab in (lab for lab in acmg["labs"] if name in lab["cells"]):
            text = f"{lab['cells'][name]['label']}, {lab['lab']}: {' '.join(lab['cells'][name]['sentences'])}"
            lines += _wrapped(text)
    return lines


def paper_lines(paper: Row) -> list[str]:
    source = f"PMID {paper['pmid']}, {paper['pmcid']}" if paper["pmid"] else paper["pmcid"]
    cited = {None: "", False: "  NOT CITED in ClinVar", True: f"  cited by {', '.join(paper['cited_by'] or ())}"}
    lines = [
        f"{paper['code'] or 'negative'} {paper['probability']:.2f}  {source}{cited[paper['cited']]}",
        " ".join(filter(None, (paper["title"], paper["journal"], paper["year"]))),
    ]
    for passage in paper["passages"][:PASSAGES_SHOWN]:
        text = f"[{passage['code'] or 'negative'}] {passage['text']}"
        lines += _wrapped(text)
    return lines
