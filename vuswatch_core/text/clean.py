"""Standardise text to plain ASCII, as the paper does, keeping the symbols that carry meaning."""

import re
import unicodedata

import ftfy

FILLER = r"_x00[01][0-9A-Fa-f]_|</?(?:br|p|li|ul|div) ?/?>"
"""Spreadsheet escapes and markup that stand for white space."""
BROKEN_SPACE = r"\xc2?\xac(?:\xe2\u20ac|\u2020)"
"""A no-break space that went through Mac Roman, which ftfy does not repair."""

_FILLER = re.compile(FILLER)
_STYLE = re.compile(r"</?(?:i|b|u|em|strong|sup|sub)>")
_SUSPECT = re.compile(r"[&<]|_x00")
_BROKEN_SPACE = re.compile(BROKEN_SPACE)
_FIXES = ftfy.TextFixerConfig(unescape_html=True, remove_control_chars=False, explain=False)
_SYMBOLS = {
    "GREATER-THAN OR EQUAL TO": ">=",
    "LESS-THAN OR EQUAL TO": "<=",
    "MODIFIER LETTER RIGHT ARROWHEAD": ">",
    "MODIFIER LETTER LEFT ARROWHEAD": "<",
    "RIGHTWARDS ARROW": ">",
    "PLUS-MINUS SIGN": "+/-",
    "NOT EQUAL TO": "!=",
    "ALMOST EQUAL TO": "~",
    "MULTIPLICATION SIGN": "x",
    "MINUS SIGN": "-",
    "FRACTION SLASH": "/",
    "PRIME": "'",
    "ACUTE ACCENT": "'",
    "MICRO SIGN": "u",
    "LATIN SMALL LETTER SHARP S": "ss",
    "LATIN SMALL LETTER DOTLESS I": "i",
    "LATIN SMALL LETTER O WITH STROKE": "o",
}


class _Ascii(dict[int, str]):
    """A table for `str.translate` that fills as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        name, category = unicodedata.name(character, ""), unicodedata.category(character)
        if name in _SYMBOLS:
            plain = _SYMBOLS[name]
        elif name.startswith("GREEK") and "LETTER " in name:
            plain = name.partition("LETTER ")[2].split()[0].lower()
        elif category == "Pd":
            plain = "-"
        elif category == "Cc" or character.isspace():
            plain = " "
        else:
            plain = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
        self[code] = plain
        return plain


_ASCII = _Ascii()


def repair(text: str) -> str:
    """Undo mojibake and entities, and drop markup."""
    text = ftfy.fix_text(_BROKEN_SPACE.sub(" ", text), _FIXES)
    return _STYLE.sub("", _FILLER.sub(" ", text))


def clean(text: str) -> str:
    """Repair entities and mojibake, spell out or drop what is not ASCII, and collapse white space."""
    if not (text.isascii() and text.isprintable()) or _SUSPECT.search(text):
        text = repair(text).translate(_ASCII)
    elif "  " not in text:
        return text.strip()
    return " ".join(text.split())
