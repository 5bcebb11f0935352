"""A variant's submissions can come a week before the variant_summary that gives its gene."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.releases import sub, table, text, variant_table
from tests.support.scoring import load

KNOWN, NEW = sub(1, 1, summary=text(0.1)), sub(2, 2, summary=text(0.9))


@pytest.fixture
def tables(weeks):
    def put(submitted, described, days=7, **options):
        weeks.day += timedelta(days)
        variants = variant_table(weeks.folder / "variants", described)
        load(weeks.store, table(weeks.folder / "s", submitted), release_date=weeks.day, variants=variants, **options)
        return weeks.news()

    return put


@pytest.mark.parametrize(("symbol", "days"), [("-", 0), ("-", 7), ("FORMER1", 7)])
def test_a_submission_is_news_when_its_gene_becomes_known(tables, symbol, days):
    unplaced = replace(NEW, genes=(symbol,))
    tables([KNOWN], [KNOWN], genes=frozenset({"OTHER"}))
    assert tables([KNOWN, unplaced], [KNOWN]) == {}
    assert tables([KNOWN, unplaced], [KNOWN, NEW], days) == {2: "high_vote"}
    assert tables([KNOWN, unplaced], [KNOWN, NEW]) == {}


def test_it_is_not_news_twice(tables):
    tables([KNOWN], [KNOWN])
    assert tables([KNOWN, NEW], [KNOWN]) == {2: "high_vote"}
    assert tables([KNOWN, NEW], [KNOWN, replace(NEW, genes=("GENE1", "GENE2"))]) == {}


def test_what_the_first_load_held_is_backlog(tables):
    unplaced = replace(NEW, genes=("-",))
    tables([KNOWN, unplaced], [KNOWN])
    assert tables([KNOWN, unplaced], [KNOWN, NEW]) == {}


def test_a_variant_listed_by_name_is_news_when_its_name_becomes_known(tables, weeks):
    elsewhere, unplaced = (replace(NEW, genes=(symbol,)) for symbol in ("GENE2", "-"))
    weeks.edit(elsewhere.name)
    tables([KNOWN], [KNOWN])
    assert tables([KNOWN, unplaced], [KNOWN]) == {}
    assert tables([KNOWN, unplaced], [KNOWN, elsewhere]).keys() == {2}
    assert tables([KNOWN, unplaced], [KNOWN, elsewhere]) == {}


@pytest.mark.parametrize("listed_first", [True, False])
def test_a_variant_listed_by_number_is_no_news_when_its_name_becomes_known(tables, weeks, listed_first):
    elsewhere, unplaced = (replace(NEW, genes=(symbol,)) for symbol in ("GENE2", "-"))
    weeks.edit("2" if listed_first else "GENE1")
    tables([KNOWN], [KNOWN])
    assert tables([KNOWN, unplaced], [KNOWN]).keys() == ({2} if listed_first else set())
    weeks.edit("2")
    assert tables([KNOWN, unplaced], [KNOWN, elsewhere]) == {}
