"""The passages of a JATS article that name a variant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape

from lxml import etree

from vuswatch_core.text.split import spans

# Paragraphs inside these are read on their own (captions, lists) or not at all (tables, formulae).
_BLOCKS = {"p", "fig", "table-wrap", "list", "boxed-text", "supplementary-material", "disp-formula", "fn", "tex-math"}
_SET_APART = {"sup", "sub", "xref", "break"}
_PARAGRAPHS = etree.XPath(
    "(/descendant::article[1]/front//abstract | /descendant::article[1]/body | /descendant::article[1]/floats-group)"
    "//p[not(ancestor::table or ancestor::ack or ancestor::ref-list)]"
)
_CITATION = re.compile(r"[\d\s,;\[\]\u2013-]+")


@dataclass(frozen=True)
class Passage:
    before: str
    sentence: str
    after: str
    synonym: str
    """The variant's name as the sentence spells it."""

    @property
    def text(self) -> str:
        return " ".join(filter(None, (self.before, self.sentence, self.after)))


def parse(xml: bytes) -> etree._Element:
    """No DTD is loaded and no entity is expanded. Raises `etree.XMLSyntaxError`."""
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True))


def passages(article: etree._Element, pattern: re.Pattern[str]) -> list[Passage]:
    """Each sentence that matches, with the one before and the one after it in its section."""
    sections: dict[object, list[str]] = {}
    paragraphs = _PARAGRAPHS(article)
    assert isinstance(paragraphs, list)
    for paragraph in paragraphs:
        assert isinstance(paragraph, etree._Element)
        sections.setdefault(paragraph.getparent(), []).append(" ".join("".join(_text(paragraph)).split()))
    found = []
    for texts in sections.values():
        if any(map(pattern.search, texts)):
            sentences = ["", *(text[start:end] for text in texts for start, end in spans(text)), ""]
            for before, sentence, after in zip(sentences, sentences[1:], sentences[2:], strict=False):
                if named := pattern.search(sentence):
                    found.append(Passage(before=before, sentence=sentence, after=after, synonym=named[0]))
    return list(dict.fromkeys(found))


def _text(element: etree._Element) -> Iterator[str]:
    before = element.text or ""
    yield before
    for child in element:
        if isinstance(child, etree._Entity):
            yield unescape(child.text or "")  # HTML's fixed names, which cover those of the JATS DTD
        elif isinstance(child.tag, str) and child.tag not in _BLOCKS:
            inner = "".join(_text(child))
            if child.tag not in _SET_APART:
                yield inner
            elif not (before.endswith((".", ",")) and _CITATION.fullmatch(inner)):  # "protein.12 It" would not split
                # BRCA1<sup>R158W</sup> and R158W<sup>12</sup> are two words.
                yield f" {inner}" if before[-1:].isalnum() else inner
                yield " " if (child.tail or "")[:1].isalnum() else ""
        before = child.tail or before
        yield child.tail or ""
