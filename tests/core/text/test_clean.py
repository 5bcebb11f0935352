import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vuswatch_core.text.clean import clean


@pytest.mark.parametrize(
    ("submitted", "cleaned"),
    [
        ("Lef&egrave;vre &amp; Roy", "Lefevre & Roy"),
        ("LefÃ¨vre", "Lefevre"),
        ("one_x000D_\r\n  two\x1athree", "one two three"),
        ("score \u2265 0.7, 5\u201310% of \u03b2 chains", "score >= 0.7, 5-10% of beta chains"),
        ("<i>ABC1</i><br/>c.1A>G at <1%", "ABC1 c.1A>G at <1%"),
        ("\ufeff\u201cnull\u201d\u00a0allele \u5909\u7570", '"null" allele'),
        ("seen in\u00c2\u00ac\u00e2\u20ac two", "seen in two"),
    ],
)
def test_text_is_standardised(submitted, cleaned):
    assert clean(submitted) == cleaned


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_becomes_printable_ascii(text):
    cleaned = clean(text)
    assert cleaned.isascii() and cleaned.isprintable()
    assert cleaned == " ".join(cleaned.split())
