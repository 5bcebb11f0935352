"""Names what a sentence filter does, so that a store is scored anew when that changes, and only then."""

import hashlib
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from vuswatch_core.text.clean import clean
from vuswatch_core.text.prepared import Filter
from vuswatch_core.text.split import spans

# Made up. Between them they need each kind of repair that ftfy makes, and each decision that Punkt takes.
_PROBES = (
    "Seen in Malm\xc3\xb6 at \xe2\u2030\xa51%. The 5\xe2\u20ac\u2122 donor of \xce\xb2-globin\xc2\xa0is lost.",
    "Sj\xc3\u0192\xc2\xb6gren\x92s cohort \x96 two carriers. It is c.20A&gt;T &amp;amp; p&lt;0.01, &#946; or &beta;.",
    "A \u201cde\ufb01nite\u201d case\u2019s \uff21\uff34\uff2d.\r\nIts e\u0301tude\u2028has \x1b[1mno\ud800 end.",
    "Reported by Okafor et al. It is rare (approx. 1 in 900). Lee et al. found it in E. coli vs. Controls.",
    "It causes hemophilia A. This was shown by J. Smith in exon 3. RNA was normal in 2019. Two had no. 4 too.",
    "Is it causal? Nobody knows! See Fig. 2 and suppl. Table 1... Then c.68_69delAG. p.Arg12Ter follows. gnomAD has 0.",
    "It was absent from the cohort.This is so, i.e. Rare. The score is 0.71. 3 of 4 tools agree, etc. However, no.",
)
_REFERENCE_VERSIONS = {"ftfy": "6.3.1", "nltk": "3.10.4"}
_REFERENCE_BEHAVIOUR = "8a6bc8cd8522111a"
"""What `behaviour` gives with those versions. Knowing it saves the second that importing NLTK takes."""
_REFERENCE_NAME = [["6", "3"], ["3", "10"]]
"""How stores spell that behaviour in their fingerprints. Spelling it otherwise would have them all scored anew."""


def fingerprint(filter: Filter, revision: int, weights: Sequence[Path]) -> str:
    digest = hashlib.sha256(repr((revision, _libraries())).encode())
    for path in weights:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"{filter}-{digest.hexdigest()[:16]}"


def behaviour() -> str:
    """A digest of how the installed ftfy and NLTK clean and split the probes."""
    sentences = [[clean(text[start:end]) for start, end in spans(text)] for text in _PROBES]
    return hashlib.sha256(repr(sentences).encode()).hexdigest()[:16]


def _libraries() -> object:
    if all(version(name) == reference for name, reference in _REFERENCE_VERSIONS.items()):
        return _REFERENCE_NAME
    found = behaviour()
    return _REFERENCE_NAME if found == _REFERENCE_BEHAVIOUR else found
