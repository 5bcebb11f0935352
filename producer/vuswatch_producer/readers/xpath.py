"""XPath queries that fetch many fields in few calls, since a call into the parser costs more than a query."""

from collections.abc import Callable
from typing import TypeAlias

from pugixml.pugi import XMLNode, XPathNode, XPathQuery

Node: TypeAlias = XMLNode | XPathNode

_SEPARATOR = "\uffff"
"""XML can't hold this character."""
_TEXT = XPathQuery("string(.)").evaluate_string


class Fields:
    """The text of the first match of each path."""

    def __init__(self, *paths: str) -> None:
        query = XPathQuery("concat(" + f", '{_SEPARATOR}', ".join(paths) + ")")
        self._evaluate: Callable[[Node], str] = query.evaluate_string

    def __call__(self, node: Node) -> list[str]:
        return self._evaluate(node).split(_SEPARATOR)


class Texts:
    """The text of every match of a path. Most have one or none, which its `probes` can fetch among other fields."""

    def __init__(self, path: str) -> None:
        self._select = XPathQuery(path).evaluate_node_set
        self.probes = f"count({path})", path
        self._first = Fields(*self.probes)

    def __call__(self, node: Node) -> list[str]:
        return self.probed(node, *self._first(node))

    def probed(self, node: Node, count: str, first: str) -> list[str]:
        if count == "1":
            return [first]
        if count == "0":
            return []
        found = self._select(node)
        found.sort()
        return [_TEXT(found[index]) for index in range(len(found))]


class Lists:
    """As `Texts` for several paths. The first usually has many matches, so only the others are probed."""

    def __init__(self, first: str, *others: str) -> None:
        self._first = XPathQuery(first)
        self._others = [Texts(path) for path in others]
        self._probes = Fields(*(probe for texts in self._others for probe in texts.probes))

    def __call__(self, node: Node) -> list[list[str]]:
        found = self._first.evaluate_node_set(node)
        found.sort()
        probed = iter(self._probes(node))
        lists = [list(map(_TEXT, map(found.__getitem__, range(len(found)))))]
        return lists + [texts.probed(node, next(probed), next(probed)) for texts in self._others]


def nodes(query: XPathQuery, node: Node) -> list[XPathNode]:
    found = query.evaluate_node_set(node)
    return [found[0]] if (count := len(found)) == 1 else [found[index] for index in range(count)]
