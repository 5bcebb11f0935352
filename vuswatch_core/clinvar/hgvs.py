"""One spelling for each HGVS change, so that two names of a change can be compared as text."""

import re
from functools import lru_cache
from typing import NamedTuple

_NAMES = "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val Sec Ter"
THREE_LETTERS = dict(zip("ARNDCQEGHILKMFPSTWYVU*", _NAMES.split(), strict=True))
ONE_LETTER = {three: one for one, three in THREE_LETTERS.items()}

_SPELLED = {name.upper(): name for name in ONE_LETTER} | THREE_LETTERS | {"X": "Ter", "STOP": "Ter", "XAA": "Xaa"}
_LONG = f"STOP|XAA|{'|'.join(ONE_LETTER).upper()}"
_SHORT = "[ARNDCQEGHILKMFPSTWYVUX*]"
_RESIDUE = f"(?:{_LONG}|{_SHORT})"
_PROTEIN = re.compile(
    rf"""(?P<before>{_RESIDUE})(?P<residue>\d{{1,6}})(?:_(?P<last>{_RESIDUE})(?P<end>\d{{1,6}}))?
    (?: (?P<frameshift>{_RESIDUE}?(?:FS|FRAMESHIFT)(?:TER|STOP|[X*])?[\d?]*)
      | (?:DEL[A-Z*]*?)?INS(?P<inserted>[A-Z*]+|\d+)
      | (?P<edit>DEL|DUP)(?:[A-Z*]*?|\d+)
      | (?P<after>{_RESIDUE}|[=?])(?:EXT\S*)?
    )""",
    re.VERBOSE,
)
_PROTEIN_REPEAT = re.compile(r"(?:[A-Z]{3})?\d+(?:_(?:[A-Z]{3})?\d+)?[A-Z]*\[\d+\]")

_BASE = r"[-*]?\d{1,10}(?:[-+](?:\d{1,10}|\?))?"
_UNCERTAIN = rf"(?:{_BASE}|\?|\((?:{_BASE}|\?)(?:_(?:{_BASE}|\?))?\))"
_NUCLEOTIDE = re.compile(
    rf"""(?P<start>{_UNCERTAIN})(?:_(?P<end>{_UNCERTAIN}))?
    (?: (?P<ref>[ACGTUN]+)>(?P<alt>[ACGTUNRYKMSWBDHV]+)
      | (?P<deleted>DEL(?:[ACGTUN]*|\d+))?INS(?P<inserted>[\w.:;()\[\]+*-]+)
      | (?P<edit>DEL|DUP|INV)(?P<bases>[ACGTUN]*|\d{{1,9}})
      | (?P<repeat>(?:[ACGTUN]*(?:\[[\d_()?]+\]|\([\d_?]+\)))+)
      | [ACGTU]*(?P<same>=)
    )""",
    re.VERBOSE,
)
_ANNOVAR = re.compile(r"([ACGT])(\d+)([ACGT])")
_REPEAT = re.compile(r"([cgn]\.)(\*|[-*]?\d+(?=[-+])|)([-+]?\d+)(?:_[-+*\d]+)?([ACGT]+)\[(\d+)\]")


class ProteinChange(NamedTuple):
    """`p.Arg158Trp` is Arg, 158, Trp."""

    before: str
    residue: int
    after: str
    """An amino acid, `Ter`, `=`, `?`, `fs`, `del`, `dup`, `ins` or `delins`."""


@lru_cache(maxsize=1 << 16)
def standard(change: str) -> str | None:
    """`c.68_69delAG` gives `c.68_69del`, and `p.(R68X)` gives `p.Arg68Ter`. None if it is not a change."""
    prefix, body = change[:2].lower(), change[2:].upper()
    if body.startswith("(") and body.endswith(")") and (prefix in ("p.", "r.") or "_(" not in body):
        body = body[1:-1]
    read = _protein if prefix == "p." else _nucleotide
    if not body.startswith("["):
        parts = [read(part) for part in body.split("(;)")]
        return None if None in parts else prefix + "(;)".join(filter(None, parts))
    alleles = []
    for allele in re.split(r"\][;+]\[", body[1:].removesuffix("]")):
        parts = [read(part) for part in re.split("[;,]", allele)]
        if None in parts:
            return None
        alleles.append(";".join(sorted(filter(None, parts), key=lambda part: (first_number(part), part))))
    if len(alleles) == 1 and ";" not in alleles[0]:
        return prefix + alleles[0]
    return prefix + ";".join(f"[{allele}]" for allele in sorted(alleles, key=lambda part: (first_number(part), part)))


def first_number(change: str) -> int:
    found = re.search(r"[0-9]{1,10}", change)
    return int(found[0]) if found else 0


def protein_change(name: str) -> ProteinChange | None:
    """The protein change in a name such as `NM_000277.3(PAH):c.472C>T (p.Arg158Trp)`, if it has just one."""
    found = re.search(r"\bp\.(\([^\s()]+\)|[^\s()]+)", name)
    change = found and standard(found[0])
    parts = change and re.fullmatch(r"p\.([A-Z][a-z]{2})(\d+)(?:_\w{3}\d+)?(?:(delins|ins)\w+|(\w+|[=?]))", change)
    return ProteinChange(before=parts[1], residue=int(parts[2]), after=parts[3] or parts[4]) if parts else None


def repeat_as_indel(change: str, growth: int) -> str | None:
    """ClinVar's `c.356CAAA[1]` as a lab writes it, `c.360_363del`. `growth` is the bases gained, here -4."""
    if not growth or not (found := _REPEAT.fullmatch(change)):
        return None
    prefix, anchor, start, unit, copies = found.groups()
    last = int(start) + len(unit) * int(copies) - growth - 1
    first = last - abs(growth) + 1
    if first < int(start) or int(start) < 0 <= last:
        return None
    ends = [f"{anchor}{end:+}" if start[0] in "+-" else f"{anchor}{end}" for end in sorted({first, last})]
    return f"{prefix}{'_'.join(ends)}{'dup' if growth > 0 else 'del'}"


def _nucleotide(body: str) -> str | None:
    if body in ("=", "?"):
        return body
    if swapped := _ANNOVAR.fullmatch(body):
        return f"{swapped[2]}{swapped[1]}>{swapped[3]}"
    if not (found := _NUCLEOTIDE.fullmatch(body)):
        return None
    start, end = found["start"], found["end"]
    stated = found["ref"] or found["bases"] or (found["deleted"] or "")[3:]
    length = int(stated) if stated.isdecimal() else len(stated)
    if length > 1 and not end:
        if not start.isdecimal():
            return None
        end = str(int(start) + length - 1)
    if length and end and (start + end).isdecimal() and int(end) - int(start) + 1 != length:
        return None
    place = f"{start}_{end}" if end and end != start else start
    if found["repeat"]:
        # ClinVar has written a repeat both with and without the end of its first unit.
        return (start if found["repeat"][0].isalpha() else place) + found["repeat"]
    if found["ref"] and len(found["ref"] + found["alt"]) == 2:
        return f"{place}{found['ref']}>{found['alt']}"
    if inserted := found["alt"] or found["inserted"]:
        return f"{place}{'delins' if found['alt'] or found['deleted'] else 'ins'}{inserted}"
    return place + (found["same"] or found["edit"].lower())


def _protein(body: str) -> str | None:
    body = body.removeprefix("(").removesuffix(")")
    if body in ("=", "?", "0", "0?") or _PROTEIN_REPEAT.fullmatch(body):
        return body
    if not (found := _PROTEIN.fullmatch(body)):
        return None
    before = _SPELLED[found["before"]]
    place = before + found["residue"] + (f"_{_SPELLED[found['last']]}{found['end']}" if found["last"] else "")
    if found["frameshift"]:
        return f"{before}{found['residue']}fs"
    if inserted := found["inserted"]:
        # `ALA` is one residue after `Arg27`, and three after `R27`.
        residues = re.findall(rf"{_LONG}|." if len(found["before"]) > 1 else ".", inserted)
        edit = "delins" if body[found.end("end" if found["last"] else "residue") :].startswith("DEL") else "ins"
        return place + edit + "".join(_SPELLED.get(residue, residue) for residue in residues)
    if found["edit"]:
        return place + found["edit"].lower()
    after = _SPELLED.get(found["after"], found["after"])
    return place + ("=" if after == before else after)
