import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vuswatch_core.clinvar.effects import Effect
from vuswatch_core.errors import UserError
from vuswatch_core.ranking.alleles import set_alleles
from vuswatch_core.ranking.features import features, reason_codes
from vuswatch_core.ranking.neighbours import FAR, Neighbours
from vuswatch_core.ranking.outlook_model import LADDER, SHIPPED, OutlookModel, shipped
from vuswatch_core.ranking.outlook_reasons import GENE, RESIDUE, in_words
from vuswatch_core.ranking.rules import Direction
from vuswatch_core.ranking.sites import NO_GENE, SITE, Mutation, Status, in_order

UP, DOWN = Direction.PATHOGENIC, Direction.BENIGN


def site(position, status=Status.PATHOGENIC, effect=Effect.MISSENSE, **more):
    return {"position": position, "status": status, "effect": effect, "stars": 1, **more}


def neighbours_of_first(*described):
    sites = np.zeros(len(described), SITE)
    sites["variation_id"] = range(len(described))
    for row, fields in zip(sites, described, strict=True):
        for name, value in fields.items():
            row[name] = value
    sites = in_order(sites)
    return Neighbours(sites, sites["variation_id"] == 0)


def outlook(direction, *described):
    neighbours = neighbours_of_first(*described)
    return LADDER[shipped().rungs(direction, features(neighbours), neighbours.own)].item()


def raised(direction, base, *, conflicting=False, vote=None, points=None):
    return shipped().with_summaries(direction, base, conflicting=conflicting, vote=vote, points=points)


def reason(direction, *described):
    return in_words(direction, reason_codes(direction, neighbours_of_first(*described)).item())


VUS = site(1000, Status.UNCERTAIN, residue=7)
NONSENSE_VUS = site(1000, Status.UNCERTAIN, Effect.TRUNCATING)
any_site = st.builds(
    site,
    st.integers(0, 30),
    st.sampled_from(Status),
    st.sampled_from([Effect.MISSENSE, Effect.TRUNCATING, Effect.LARGE]),
    gene=st.integers(NO_GENE, 1),
    residue=st.integers(0, 2),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(any_site, min_size=1, max_size=25), st.sampled_from([0, 2, 15, GENE, RESIDUE]), st.booleans())
def test_counts_are_those_of_a_plain_loop(sites, distance, alike):
    own, *others = sites

    def is_near(other):
        if distance == RESIDUE:
            return own["residue"] == other["residue"] != 0
        placed = own["position"] and other["position"]
        return distance == GENE or (placed and abs(own["position"] - other["position"]) <= distance)

    pathogenic = [other for other in others if other["status"] == Status.PATHOGENIC and other["effect"] != Effect.LARGE]
    in_gene = [other for other in pathogenic if other["gene"] == own["gene"] != NO_GENE]
    alike = alike and distance != RESIDUE
    expected = [other for other in in_gene if is_near(other) and (not alike or other["effect"] == own["effect"])]
    assert neighbours_of_first(*sites).count("P/LP", distance, alike=alike).item() == len(expected)

    neighbours = neighbours_of_first(own | {"status": Status.UNCERTAIN}, *others)
    offsets = [other["position"] - own["position"] for other in in_gene if other["position"] and own["position"]]
    assert neighbours.distance_to("P/LP").item() == min(map(abs, offsets), default=FAR)
    assert neighbours.on_each_side("P/LP").item() == min(
        sum(side * offset > 0 for offset in offsets) for side in (-1, 1)
    )


def test_the_nearer_a_pathogenic_missense_variant_the_higher_the_outlook():
    outlooks = [outlook(UP, VUS, site(1000 + distance)) for distance in (0, 10, 60, 5000)] + [outlook(UP, VUS)]
    assert outlooks == sorted(outlooks, reverse=True)
    assert outlooks[0] > 4 * outlooks[3]
    assert outlook(UP, VUS, site(1000, gene=1)) == outlooks[-1]


def test_a_truncating_variant_follows_its_genes_record():
    record = [site(5000 + 100 * number, effect=Effect.TRUNCATING) for number in range(12)]
    spread = [site(10_000 * number, effect=Effect.TRUNCATING) for number in range(1, 13)]
    usual = [site(700 + 20 * number, Status.UNCERTAIN) for number in range(60)]
    assert outlook(UP, NONSENSE_VUS, *usual, *record) > 4 * outlook(UP, NONSENSE_VUS, *usual)
    among, beyond = (outlook(UP, NONSENSE_VUS | {"position": 100 * place}, *spread) for place in (650, 1350))
    assert among > beyond


def test_calls_votes_and_points_move_the_odds_their_own_way():
    for direction, sign in ((UP, 1), (DOWN, -1)):
        leaning = [(0, 1, 2), (0, 1, 0), (2, 1, 0)][::sign]
        low, plain, high = (outlook(direction, VUS | {"calls": calls, "stars": 0}, site(1000)) for calls in leaning)
        assert low < plain < high
        by_vote = [raised(direction, 0.01, vote=vote) for vote in (None, 0.01, 0.6, 0.9)]
        assert by_vote[0] == by_vote[1] == 0.01 < by_vote[2] < by_vote[3]
        by_points = [raised(direction, 0.01, points=sign * points) for points in range(-8, 9)]
        assert by_points == sorted(by_points) and by_points[0] < 0.01 < by_points[-1]


def test_no_case_takes_an_outlook_far_past_its_ceiling():
    crowd = [site(1000 + offset, effect=Effect.TRUNCATING) for offset in range(-300, 300)]
    highest = outlook(UP, NONSENSE_VUS | {"stars": 0}, *crowd)
    assert 0.05 < highest <= raised(UP, highest, vote=0.99, points=12) < 0.14
    assert raised(UP, highest, conflicting=True, points=12) > 0.3
    assert raised(UP, 0.0001, points=9) > 0.002
    for points in (-2, 8):
        along_ladder = [raised(UP, base, points=points) for base in LADDER.tolist()]
        assert along_ladder == sorted(along_ladder)


@pytest.mark.parametrize(
    ("direction", "sites", "words"),
    [
        (UP, [VUS, site(999, residue=7), site(9000, residue=7)], "2 pathogenic missense variants at this residue"),
        (UP, [VUS, site(1002, residue=8)], "1 pathogenic missense or in-frame variant within 2 bases"),
        (UP, [VUS, *[site(1010)] * 4], "3 or more pathogenic missense or in-frame variants within 15 bases"),
        (UP, [VUS, site(1000, effect=Effect.TRUNCATING)], "no pathogenic missense variant in the gene"),
        (UP, [NONSENSE_VUS], "truncating, in a gene with no pathogenic truncating variant"),
        (
            UP,
            [NONSENSE_VUS, *[site(1, effect=Effect.SPLICE_SITE)] * 11],
            "truncating, in a gene with 10 or more pathogenic truncating variants",
        ),
        (DOWN, [VUS, site(1001, Status.BENIGN, residue=7)], "1 benign missense variant at this residue"),
        (UP, [VUS | {"gene": NO_GENE}], "no single gene to compare it with"),
    ],
)
def test_reasons(direction, sites, words):
    assert reason(direction, *sites) == words


def allele(name="", place="", *, on_grch37=False):
    sites = np.zeros(1, SITE)
    set_alleles(sites, names=[name], consequences=[""], places=[place], on_grch37=[on_grch37])
    return {field: sites[field].item() for field in ("position", "residue", "effect", "change")}


def test_residues_and_positions_of_different_kinds_are_kept_apart():
    name = "NM_000001.1(GENE1):c.10C>T (p.Arg4Trp)"
    on_38, on_37, unplaced = allele(name, "1-9-C-T"), allele(name, "1-9-C-T", on_grch37=True), allele(name)
    assert on_38["position"] == 9 and min(on_37["position"], unplaced["position"] - on_37["position"]) > 1_000_000
    assert on_38["residue"] == allele("NM_000001.2(GENE1):c.11G>A (p.Arg4Gln)")["residue"] != 0
    assert on_38["residue"] != allele("NM_000002.1(GENE1):c.10C>T (p.Arg4Trp)")["residue"]
    assert allele("NM_000001.1(GENE1):c.12G>A (p.Arg4=)")["residue"] == 0


@pytest.mark.parametrize(
    ("place", "position", "effect", "change"),
    [
        ("X-70-G-A", 70, Effect.OTHER, Mutation.C_TO_T),
        ("X-70-GA-G", 70, Effect.OTHER, Mutation.DELETION),
        ("X-70-G-GA", 70, Effect.OTHER, Mutation.INSERTION),
        ("X:70-1068", 70, Effect.OTHER, Mutation.OTHER),
        ("X:70-1069", 0, Effect.LARGE, Mutation.OTHER),
        (f"X-70-{'G' * 1000}-G", 0, Effect.LARGE, Mutation.OTHER),
        *((odd, 0, Effect.OTHER, Mutation.OTHER) for odd in ("", "X--1-na-na", "X:70-?", "X:9999999999-9999999999")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_places(place, position, effect, change):
    assert allele(place=place) == {"position": position, "residue": 0, "effect": effect, "change": change}


def test_a_model_file_reads_back_and_a_damaged_one_is_refused(tmp_path):
    assert shipped().text() == SHIPPED.read_text()
    for old, new, message in (("always", "often", "features are not"), ("[0.0, 1.0]", "[0.0, 9.0]", "must not fall")):
        (path := tmp_path / "model.json").write_text(shipped().text().replace(old, new))
        with pytest.raises(UserError, match=message):
            OutlookModel.read(path)
