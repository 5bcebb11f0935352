import pytest

from vuswatch_core.clinvar.effects import Effect, effect_of


@pytest.mark.parametrize(
    ("change", "effect"),
    [
        ("c.10C>T (p.Arg4Trp)", Effect.MISSENSE),
        ("c.10C>T (p.Gln4Ter)", Effect.TRUNCATING),
        ("c.10del (p.Gln4fs)", Effect.TRUNCATING),
        ("c.11_12del (p.Lys3_Trp4insTer)", Effect.TRUNCATING),
        ("c.10_12del (p.Gln4del)", Effect.IN_FRAME),
        ("c.10CAG[4] (p.4Q[4])", Effect.IN_FRAME),
        ("c.12G>A (p.Gln4=)", Effect.SYNONYMOUS),
        ("c.10T>C (p.Ter4Gln)", Effect.OTHER),
        ("c.1A>G (p.Met1Val)", Effect.OTHER),
        ("c.100+1G>A", Effect.SPLICE_SITE),
        ("c.-19-2A>G", Effect.SPLICE_SITE),
        ("c.*4+2T>C", Effect.SPLICE_SITE),
        ("c.100_100+1del", Effect.SPLICE_SITE),
        ("c.101-3_101-2del", Effect.SPLICE_SITE),
        ("c.101-30_105del", Effect.SPLICE_SITE),
        ("c.101-30_200+30del", Effect.SPLICE_SITE),
        ("c.100+1dup", Effect.SPLICE_SITE),
        ("c.100+3A>G", Effect.INTRONIC),
        ("c.100+12G>A", Effect.INTRONIC),
        ("c.101-9_101-3del", Effect.INTRONIC),
        ("c.100+50_101-50del", Effect.INTRONIC),
        ("c.100+2_100+3insT", Effect.INTRONIC),
        ("c.-19A>G", Effect.UTR_5),
        ("c.*62_*65dup", Effect.UTR_3),
        ("n.20A>G", Effect.OTHER),
    ],
)
def test_a_name_gives_the_effect(change, effect):
    assert effect_of(None, f"NM_000001.1(GENE1):{change}") is effect


def test_clinvars_consequence_comes_before_the_name():
    assert effect_of("splice_donor_variant", "NM_000001.1(GENE1):c.100+3_100+6del") is Effect.SPLICE_SITE
    assert effect_of("a term of next year", None) is effect_of(None, None) is Effect.OTHER
