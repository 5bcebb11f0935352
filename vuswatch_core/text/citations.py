"""The papers that a text cites, by PMID or by author and year, and whether it cites a lab's own data."""

import html
import re
import unicodedata
from collections.abc import Iterator

from vuswatch_core.text.cues import Cue

_ASIDE = r"\ ?\((?:[^()]|\([^()]{0,80}\)){0,80}\)"
_PMID_LIST = re.compile(
    rf"""(?:PMIDs?|PubMed(?:\ IDs?)?|pubmed(?:\.ncbi\.nlm\.nih\.gov)?/)(?:\(s\))?[\s:#_(\[]*
    (\d{{4,8}}\b(?:(?:{_ASIDE})?(?:\s*[,;/]\s*(?:and\ )?|\s+(?:and\ |&\ )?)\d{{6,8}}\b(?![.,]?\d{{1,3}}\b|[/%]))*)""",
    re.IGNORECASE | re.VERBOSE,
)
_LISTED_NUMBER = re.compile(rf"{_ASIDE}|(\d+)", re.VERBOSE)
_PMID_WITH_YEAR = re.compile(r"(?<![\w.:/-])(\d{7,8}) \((?:19|20)\d\d\)")
_YEAR = re.compile(r"(?:19[6-9]|20[0-4])\d(?![\d/>+_%]|-\d|[A-Z]|\.\d)")
_AUTHOR = re.compile(
    r"([A-Z][a-z]*[A-Z']?[a-z]+(?:-[A-Z]?[a-z]+)?)"
    r"(?:,? [A-Z]{1,3}\.?)?(?:(?:,? et\.? al\b(?:(?!(?:19|20)\d\d)[^;]){0,45}?)|(?: (?:and"
    r"|&) [A-Z][a-z]+))?[,._ ]{1,2}\(?$"
)
_NOT_AN_AUTHOR = re.compile(
    r"(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|ember|ober)?|May|In|Since"
    r"|After|Until"
    r"|Before|Version|Class|Codon|Exon|Project|Database|Consortium|Genomes|ClinVar|Genet|Mutat|Med|Res|Biol|Chem"
)
_PMID_FOLLOWS = re.compile(r"[a-z]?\)?[,;_ ]{0,2}[(\[]?(?:PMID|PubMed)", re.IGNORECASE)
_INTERNAL = Cue(
    r"[Ii]nternal(?:ly)? (?!tandem|dele|dupl|exon|ribo|control|defined)|\(internal\)|unpublished|in-house|personal comm"
    r"|(?:our|this) (?:own )?(?:lab|clinic|cent|cohort|institut)|LMM data|(?:testing|tested|observed) at [A-Z]"
    r"|[(;] ?(?:Invitae|Labcorp|GeneDx|Ambry)(?: Genetics)?[);]|[Ee]xternal communication",
    needs=(
        "nternal",
        "unpublished",
        "in-house",
        "personal",
        "our ",
        "this lab",
        "this c",
        "this inst",
        "LMM",
        "ing at ",
        "ed at ",
        "Invitae",
        "Labcorp",
        "GeneDx",
        "Ambry",
        "xternal",
    ),
)
_AUTHOR_REACH = 70


def pmid_spans(text: str) -> list[tuple[int, int]]:
    """Where each PMID stands, in order. A list may give each paper's year: "30400234 (2018), 20104584 (2010)"."""
    lowered = text.lower()
    if not ("pmid" in lowered or "pubmed" in lowered) or not (lists := list(_PMID_LIST.finditer(text))):
        return []
    spans = {number.span(1) for found in lists for number in _LISTED_NUMBER.finditer(text, *found.span(1)) if number[1]}
    return sorted(spans.union(number.span(1) for number in _PMID_WITH_YEAR.finditer(text, lists[0].start())))


def cited_in(text: str) -> list[str]:
    """The PMIDs of a text."""
    return [text[start:end] for start, end in pmid_spans(text)]


def authors_and_years(text: str) -> Iterator[str]:
    """Citations that give no PMID, each as its first author's surname and its year: "Okafor 2019"."""
    for year in _YEAR.finditer(text):
        author = _AUTHOR.search(text[max(year.start() - _AUTHOR_REACH, 0) : year.start()])
        if author and not _NOT_AN_AUTHOR.fullmatch(author[1]) and not _PMID_FOLLOWS.match(text, year.end()):
            yield f"{author[1]} {year[0]}"


def names_paper(summary: str, first_author: str | None, year: str | None) -> bool:
    """Whether a summary cites a paper by its first author's surname and its year. Accents and particles don't count."""
    if not first_author or not year:
        return False
    surname = unicodedata.normalize("NFKD", first_author).encode("ascii", "ignore").decode().rpartition(" ")[2]
    unaccented = unicodedata.normalize("NFKD", html.unescape(summary)).encode("ascii", "ignore").decode()
    return f"{surname} {year}".lower() in map(str.lower, authors_and_years(unaccented))


def papers_in(text: str) -> tuple[str, ...]:
    by_author = authors_and_years(text) if "20" in text or "19" in text else ()
    return tuple(dict.fromkeys((*cited_in(text), *by_author)))


def cites_internal_data(text: str) -> bool:
    return _INTERNAL.search(text) is not None
