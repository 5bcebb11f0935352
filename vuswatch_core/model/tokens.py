"""Text to token ids, packed end to end with no padding."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heapreplace
from itertools import chain
from pathlib import Path

import numpy as np
import tokenizers
from numpy.typing import NDArray

from vuswatch_core.errors import UserError
from vuswatch_core.model.checkpoint import MAX_TOKENS, read_json

CACHED_WORDS = 300_000
# No prose comes near this many characters a token, so the rest of a huge text need not be read.
_CHARACTERS_PER_TOKEN = 64


@dataclass(frozen=True)
class Packed:
    ids: NDArray[np.int32]
    lengths: NDArray[np.int32]

    def split(self, most_tokens: int) -> Iterator["Packed"]:
        """Runs of whole texts, in order, each within `most_tokens` unless one text alone is longer."""
        ends = np.cumsum(self.lengths)
        first = start = 0
        while first < len(ends):
            last = max(first + 1, int(np.searchsorted(ends, start + most_tokens, side="right")))
            yield Packed(self.ids[start : ends[last - 1]], self.lengths[first:last])
            first, start = last, int(ends[last - 1])

    @classmethod
    def of(cls, texts: Sequence[NDArray[np.int32]]) -> "Packed":
        return cls(np.concatenate(texts), np.array([len(text) for text in texts], np.int32))

    @cached_property
    def texts(self) -> list[NDArray[np.int32]]:
        return np.split(self.ids, np.cumsum(self.lengths)[:-1])

    def take(self, indices: Iterable[int]) -> "Packed":
        return Packed.of([self.texts[index] for index in indices])

    def even_groups(self, most: int) -> list[list[int]]:
        """The texts' indices, in at most `most` groups that hold nearly the same number of tokens."""
        smallest_first: list[tuple[int, list[int]]] = [(0, []) for _ in range(min(most, len(self.lengths)))]
        for index in np.argsort(-self.lengths, kind="stable").tolist():
            tokens, group = smallest_first[0]
            heapreplace(smallest_first, (tokens + int(self.lengths[index]), [*group, index]))
        return [group for _, group in smallest_first]


class _WordPieceCache(dict[str, list[int]]):
    """WordPiece never looks across a space, and summaries repeat their words: each is split once."""

    def __init__(self, tokenizer: tokenizers.Tokenizer) -> None:
        self._tokenizer = tokenizer

    def __missing__(self, word: str) -> list[int]:
        if len(self) >= CACHED_WORDS:
            self.clear()
        ids: list[int] = self._tokenizer.encode(word, add_special_tokens=False).ids
        if len(word) <= _CHARACTERS_PER_TOKEN:
            self[word] = ids
        return ids


class Tokenizer:
    def __init__(self, folder: Path, max_tokens: int = MAX_TOKENS) -> None:
        try:
            self.backend = _load(folder)
        except Exception as error:  # tokenizers raises bare Exception.
            raise UserError(f"cannot read the tokenizer in {folder}: {str(error).splitlines()[0]}") from error
        self.backend.no_padding()
        self.backend.no_truncation()
        sample = self.backend.encode("a")
        opening = sample.special_tokens_mask.index(0)
        closing = sample.special_tokens_mask[::-1].index(0)
        self._opening: list[int] = sample.ids[:opening]
        self._closing: list[int] = sample.ids[len(sample.ids) - closing :]
        self._most_body_tokens = max_tokens - opening - closing
        self._words = _WordPieceCache(self.backend) if _splits_at_spaces(self.backend) else None

    def encode(self, texts: Sequence[str]) -> tuple[Packed, list[bool]]:
        """The texts' tokens, and whether each was cut at the model's limit."""
        longest = self._most_body_tokens * _CHARACTERS_PER_TOKEN
        bodies = self._bodies([text[:longest] for text in texts])
        cut = [
            len(body) > self._most_body_tokens or len(text) > longest for text, body in zip(texts, bodies, strict=True)
        ]
        ids: list[int] = []
        lengths = []
        for body in bodies:
            before = len(ids)
            ids += self._opening
            ids += body[: self._most_body_tokens]
            ids += self._closing
            lengths.append(len(ids) - before)
        return Packed(np.array(ids, np.int32), np.array(lengths, np.int32)), cut

    def _bodies(self, texts: list[str]) -> list[list[int]]:
        if self._words is None:
            return [encoding.ids for encoding in self.backend.encode_batch_fast(texts, add_special_tokens=False)]
        pieces = self._words.__getitem__
        return [list(chain.from_iterable(map(pieces, text.split(" ")))) for text in texts]


def _load(folder: Path) -> tokenizers.Tokenizer:
    settings = read_json(folder / "tokenizer_config.json")
    if (folder / "tokenizer.json").exists():
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        # Where the two files disagree, transformers follows tokenizer_config.json, so training did too.
        if isinstance(tokenizer.normalizer, tokenizers.normalizers.BertNormalizer) and "do_lower_case" in settings:
            tokenizer.normalizer.lowercase = settings["do_lower_case"]
        return tokenizer
    if (folder / "vocab.txt").exists():
        word_piece = tokenizers.BertWordPieceTokenizer(
            str(folder / "vocab.txt"),
            lowercase=settings.get("do_lower_case", True),
            strip_accents=settings.get("strip_accents"),
        )
        return tokenizers.Tokenizer.from_str(word_piece.to_str())

    from transformers import AutoTokenizer  # imports torch

    return AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer


def _splits_at_spaces(tokenizer: tokenizers.Tokenizer) -> bool:
    return (
        isinstance(tokenizer.normalizer, tokenizers.normalizers.BertNormalizer)
        and isinstance(tokenizer.pre_tokenizer, tokenizers.pre_tokenizers.BertPreTokenizer)
        and not any(" " in token.content for token in tokenizer.get_added_tokens_decoder().values())
    )
