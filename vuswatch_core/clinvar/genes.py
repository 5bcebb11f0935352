"""What HGNC and MANE say of genes and transcripts, from the table that `build_gene_table` makes."""

import difflib
import gzip
from bisect import bisect_left
from collections.abc import Iterable
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).with_name("genes.tsv.gz")


class Relation(StrEnum):
    """What a word is to a gene."""

    SYMBOL = "symbol"
    FORMER = "former"
    ALIAS = "alias"
    ID = "id"
    MANE = "mane"


class Meaning(NamedTuple):
    relation: Relation
    symbol: str
    detail: str
    """Of a symbol, its HGNC id if MANE gives one. Of an Ensembl transcript or protein, its twin in RefSeq."""


@cache
def _lines() -> list[bytes]:
    """They are sorted, and searched as they are: a dictionary would take longer to build than a lookup may."""
    return gzip.decompress(TABLE.read_bytes()).splitlines()


@lru_cache(maxsize=1 << 16)
def meanings(word: str) -> tuple[Meaning, ...]:
    """Of a symbol, an HGNC or Ensembl id, or an accession without its version."""
    key = word.upper().encode()
    lines = _lines()[bisect_left(_lines(), key + b"\t") : bisect_left(_lines(), key + b"\n")]
    rows = (line.decode().split("\t") for line in lines)
    return tuple(Meaning(relation=Relation(row[1]), symbol=row[2], detail=row[3]) for row in rows)


def approved(word: str) -> Meaning | None:
    return next((meaning for meaning in meanings(word) if meaning.relation is Relation.SYMBOL), None)


def current_symbol(word: str) -> str | None:
    """The word if it is an approved symbol, or else the one gene that it can stand for."""
    symbols = {meaning.symbol for meaning in meanings(word) if meaning.relation is not Relation.MANE}
    own = approved(word)
    return own.symbol if own else symbols.pop() if len(symbols) == 1 else None


def mane(accession: str) -> Meaning | None:
    """The gene of a MANE transcript or protein, of any version."""
    found = meanings(accession.partition(".")[0])
    return next((meaning for meaning in found if meaning.relation is Relation.MANE), None)


def suggestions(word: str, symbols: Iterable[str]) -> list[str]:
    """Up to three of the symbols that a mistyped word may stand for, the likeliest first."""
    key = word.upper()
    spelled = {symbol.upper(): symbol for symbol in symbols if symbol[:1].upper() == key[:1]}
    swapped = [key[:at] + key[at + 1] + key[at] + key[at + 2 :] for at in range(len(key) - 1)]
    likely = [symbol for symbol in (*swapped, f"{key}1") if symbol in spelled]
    close = difflib.get_close_matches(key, spelled, cutoff=0.75)
    return [spelled[symbol] for symbol in dict.fromkeys(likely + close) if symbol != key][:3]
