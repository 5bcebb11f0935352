"""The sheets of a workbook from which a curator can fill in ClinGen's Variant Curation Interface (VCI)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vuswatch_core.evidence.matrix import TYPES
from vuswatch_core.files.export import Sheet
from vuswatch_core.text.acmg import default_strength

Row = dict[str, Any]
Variant = Mapping[str, Any]
"""As `priority.variants.describe` gives it."""

MOST_VARIANTS = 500
ABOUT = (
    "Criteria: one row for each code that a lab states or that its prose earns, in the order of the VCI's tabs. "
    "The last three columns are yours to fill in.",
    "A model read the labs' summaries, and can be wrong. An inferred code is its reading, not the lab's word.",
    "Check each code against its papers and your panel's specifications before you enter it.",
)
_CODES_BY_TAB = {
    "Population": "BA1 BS1 PM2",
    "Variant Type": "PVS1 PS1 PM4 PM5 PP2 PP3 BP1 BP3 BP4 BP7",
    "Experimental": "PS3 PM1 BS3",
    "Case/Segregation": "PS2 PS4 PM3 PM6 PP1 PP4 PP5 BS2 BS4 BP2 BP5 BP6",
}
_TAB_OF_CODE = {code: tab for tab, codes in _CODES_BY_TAB.items() for code in codes.split()}
_WIDE, _MEDIUM = 90, 40


def _named(variant: Variant) -> Row:
    return {"Variation ID": variant["variation_id"], "Variant": variant["name"]}


def _overview(variant: Variant) -> Iterator[Row]:
    acmg = variant["acmg"]
    yield _named(variant) | {
        "Gene": variant["gene"],
        "ClinGen allele ID": variant.get("clingen_id"),
        "ClinVar status": variant["status"],
        "Points": acmg["points"],
        "Codes": [code["label"] for code in acmg["pooled"].values()],
        "Where it stands": acmg["in_words"] or "No lab states a code, and none was read from a summary.",
        "Ask for cases": variant["evidence_map"]["ask_for_cases"],
    }


def _criteria(variant: Variant) -> Iterator[Row]:
    acmg = variant["acmg"]
    for name in (name for name in _TAB_OF_CODE if name in acmg["codes"]):
        labs = [lab for lab in acmg["labs"] if name in lab["cells"]]
        cells = [lab["cells"][name] for lab in labs]
        code = acmg["pooled"].get(name) or cells[0]
        strength = code["strength"].replace("_", " ").title()
        yield _named(variant) | {
            "VCI tab": _TAB_OF_CODE[name],
            "Code": name,
            "Strength": strength if code["strength"] == default_strength(name) else f"{strength} (modified)",
            "Points": code["points"] if name in acmg["pooled"] else "not counted",
            "Basis": "stated" if code["stated"] else "inferred",
            "Labs": [f"{lab['lab']} ({lab['cells'][name]['label']})" for lab in labs],
            "Explanation": "\n".join(
                f"{lab['lab']} ({lab['scv']}): {' '.join(lab['cells'][name]['sentences'])}" for lab in labs
            ),
            "PMIDs": sorted({pmid for cell in cells for pmid in cell["pmids"]}, key=int),
            "Internal data": [lab["lab"] for lab in labs if lab["cells"][name]["internal"]],
        }


def _evidence(variant: Variant) -> Iterator[Row]:
    for kind, words in TYPES.items():
        for lab in variant["evidence_map"]["labs"]:
            for sentence in lab["cells"].get(kind, {}).get("sentences", ()):
                yield _named(variant) | {
                    "Type": words.removeprefix("a ").removeprefix("the "),
                    "Direction": f"{sentence['direction']}{'' if sentence['sure'] else ' (unsure)'}",
                    "Lab": lab["lab"],
                    "SCV": sentence["scv"],
                    "Source": "ClinVar's fields" if sentence["from_fields"] else "summary",
                    "Text": sentence["text"],
                    "Papers": sentence["papers"],
                }


def _papers(variant: Variant) -> Iterator[Row]:
    totals = variant["evidence_map"]["totals"]
    citing: dict[str, list[str]] = {}
    for submission in variant["submissions"]:
        for pmid in submission["pmids"]:
            citing.setdefault(pmid, []).append(submission["submitter"])
    for total in totals.values():
        for paper, labs in (total["papers"] | total["citations"]).items():
            citing.setdefault(paper, []).extend(labs)
    found = {paper["pmid"]: paper for paper in (variant["literature"] or {}).get("papers", ()) if paper["pmid"]}
    for paper in dict.fromkeys([*citing, *found]):
        kinds = [kind for kind, total in totals.items() if paper in total["papers"] or paper in total["citations"]]
        yield _named(variant) | {
            "Paper": paper,
            "Cited for": [kind.replace("_", " ") for kind in kinds],
            "Cited by": list(dict.fromkeys(citing.get(paper, ()))),
            "Literature search": f"may report an assay: {found[paper]['title']}" if paper in found else None,
        }


_SHEETS = {
    "Variants": (_overview, "Gene, ClinGen allele ID, ClinVar status, Points, Codes, Where it stands, Ask for cases"),
    "Criteria": (
        _criteria,
        "VCI tab, Code, Strength, Points, Basis, Labs, Explanation, PMIDs, Internal data, Met?, Your strength, Notes",
    ),
    "Evidence": (_evidence, "Type, Direction, Lab, SCV, Source, Text, Papers"),
    "Papers": (_papers, "Paper, Cited for, Cited by, Literature search"),
}
_WIDTHS = dict.fromkeys(("Explanation", "Text"), _WIDE) | dict.fromkeys(
    ("Variant", "Codes", "Where it stands", "Ask for cases", "Labs", "Lab", "Cited by", "Literature search"), _MEDIUM
)


def curation_sheets(variants: Sequence[Variant]) -> list[Sheet]:
    sheets = []
    for name, (rows_of, titles) in _SHEETS.items():
        columns = ["Variation ID", "Variant", *titles.split(", ")]
        rows = [dict.fromkeys(columns) | row for variant in variants for row in rows_of(variant)]
        sheets.append(Sheet(name=name, columns=columns, rows=rows, widths=_WIDTHS))
    return sheets
