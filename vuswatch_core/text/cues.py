"""Patterns that few sentences match, made cheap to look for."""

import re


class Cue:
    """A pattern, and strings of which every match holds one. Looking for those first is several times faster."""

    def __init__(self, pattern: str, *, needs: tuple[str, ...], flags: int = 0) -> None:
        self._search = re.compile(pattern, flags).search
        self._needs = needs

    def search(self, text: str) -> re.Match[str] | None:
        for needed in self._needs:
            if needed in text:
                return self._search(text)
        return None
