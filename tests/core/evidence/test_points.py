import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vuswatch_core.evidence.points import pool_codes
from vuswatch_core.text.acmg import CODE_NAMES, Code, Strength, default_strength
from vuswatch_core.text.citations import names_paper


def codes(written):
    """`PS3` is stated, and `ps3` inferred."""
    parts = (word.partition("_") for word in written.split())
    return [
        Code(code=name.upper(), strength=Strength(level or default_strength(name.upper())), stated=name.isupper())
        for name, _, level in parts
    ]


@pytest.mark.parametrize(
    ("labs", "together"),
    [
        (["PM2 PP3", "PM2 PP3"], "PM2 PP3"),
        (["PS3_supporting", "PS3_moderate PP1"], "PS3_Moderate PP1"),
        (["PS3_supporting", "ps3"], "PS3_Supporting"),
        (["PM2", "BS1"], "BS1"),
        (["PS2", "PM6"], "PS2"),
        (["PS2 PM6", "PM6"], "PS2 PM6"),
        (["PM3", "PS4_supporting"], "PM3"),
        (["PP3", "BP4"], "PP3 BP4"),
        (["PM2 PP5", "PP3"], "PM2 PP3"),
    ],
)
def test_nothing_counts_twice(labs, together):
    assert " ".join(code.label for code in pool_codes(list(map(codes, labs)))) == together


CODE = st.builds(Code, st.sampled_from(CODE_NAMES), st.sampled_from(Strength), st.booleans())


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(CODE, unique_by=lambda code: code.code), min_size=2, max_size=4))
def test_a_lab_that_repeats_another_adds_nothing(labs):
    assert [code.points for code in pool_codes([*labs, labs[0]])] == [code.points for code in pool_codes(labs)]


def test_a_paper_cited_by_author_and_year_is_cited():
    summary = "It abolishes transport (Lef&egrave;vre et al., 2019; van der Lind 2011)."
    assert names_paper(summary, "Lef\xe8vre", "2019") and names_paper(summary, "van der Lind", "2011")
    assert not names_paper(summary, "Lef\xe8vre", "2011") and not names_paper(summary, None, "2019")
