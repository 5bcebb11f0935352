import json
from itertools import pairwise

import pytest

from tests.support.europepmc import article, hit, page
from vuswatch_core.errors import OutageError, UserError
from vuswatch_core.literature import classifier, europepmc
from vuswatch_core.literature.search import search
from vuswatch_core.literature.synonyms import names

pytestmark = pytest.mark.usefixtures("epmc")

PAH = names("NM_000277.3(PAH):c.472C>T (p.Arg158Trp)", rsid="rs75166491")
DAMAGING = "In a cell-based assay, the R158W mutant showed severely reduced enzyme activity compared with wild type."
NORMAL = "In a cell-based assay, the R158W mutant showed normal enzyme activity, similar to the wild type."
COHORT = "The R158W allele was found in two individuals of the cohort, at a frequency of 0.1% in this population."


@pytest.fixture
def client():
    with europepmc.connect() as connected:
        yield connected


@pytest.fixture
def recorded(real_data):
    return lambda name: (real_data / "europepmc" / name).read_bytes()


def test_paging_ends_at_a_repeated_cursor_and_is_cached(epmc, client, recorded):
    first = json.loads(recorded("search_lite_page1.json"))
    cursor = first["nextCursorMark"]
    epmc.searches["cancer"] = {"*": recorded("search_lite_page1.json"), cursor: page(hit(1), cursor=cursor)}
    expected = [*(row["pmcid"] for row in first["resultList"]["result"] if "pmcid" in row), "PMC1"]
    for _ in range(2):
        assert [found.pmcid for found in client.search("cancer")] == expected
    assert [request["cursorMark"] for request in epmc.requests] == ["*", cursor]


def test_recorded_replies(epmc, client, recorded):
    epmc.searches = {"none": {"*": recorded("search_no_results.json")}, "ATM": {"*": recorded("search_variant_1.json")}}
    assert list(client.search("none")) == []
    first, *_ = client.search("ATM")
    assert (first.pmid, first.year) == ("39272813", "2024")
    assert "<i>" not in first.title
    epmc.texts[first.pmcid] = recorded("error_not_open_access.xml")
    assert client.article(first) is None


def test_requests_are_paced_and_a_429_is_waited_out(epmc, client, monkeypatch):
    monkeypatch.setattr(europepmc, "INTERVAL", 0.125)
    epmc.faults = [(429, b"", {"retry-after": "1"})]
    for query in "abcd":
        list(client.search(query))
    waits = [later["at"] - earlier["at"] for earlier, later in pairwise(epmc.requests)]
    assert waits[0] >= 1
    assert sum(waits[1:]) > 3 * 0.1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ((200, b"<errorBean><errCode>0</errCode><errMsg>Index busy</errMsg></errorBean>", {}), "Index busy"),
        ((200, b'{"errCode":404,"errMsg":"Bad query"}', {}), "Bad query"),
        ((200, b'{"version":"6.9"}', {}), "unreadable"),
        ((200, b"<html>Sign in</html>", {}), "unreadable"),
        ((200, page({"pmcid": "../other"}), {}), "unreadable"),
        ((500, b"", {}), "HTTP 500"),
        ((503, b"", {}), "HTTP 503"),
        ((429, b"", {"retry-after": "86400"}), "HTTP 429"),
        ((404, b"", {}), "HTTP 404"),
    ],
)
def test_an_error_is_never_an_empty_result_nor_cached(epmc, client, fault, cause):
    epmc.faults = [fault] * 4
    with pytest.raises(OutageError, match=cause):
        list(client.search("x"))
    epmc.faults, epmc.searches["x"] = [], {"*": page(hit(1))}
    assert len(list(client.search("x"))) == 1


def test_a_bad_address_is_named(monkeypatch):
    monkeypatch.setenv("VUSWATCH_EUROPEPMC_URL", "europepmc")
    with pytest.raises(UserError, match="VUSWATCH_EUROPEPMC_URL"), europepmc.connect():
        pass


def test_five_queries_then_each_paper_once(epmc, client):
    epmc.searches = {"R158W": {"*": page(*map(hit, range(1, 7)))}, "rs75166491": {"*": page(hit(1))}}
    epmc.texts = {
        "PMC1": article(COHORT, "One. Two. Three.", DAMAGING),
        "PMC2": (500, b"", {}),
        "PMC3": article(NORMAL),
        "PMC4": article(COHORT),
        "PMC5": article(DAMAGING.replace("R158W", "R158WX")),
        "PMC6": article(DAMAGING, NORMAL),
    }
    findings = search(client, classifier.load(), PAH, 100)
    codes = {paper.pmcid: paper.code for paper in findings.papers}
    assert codes == {"PMC1": "PS3", "PMC3": "BS3", "PMC4": None, "PMC6": "unclear"}
    assert (findings.failed, findings.more) == (["PMC2"], False)
    queries = [request["query"] for request in epmc.requests if "query" in request]
    for query, synonym in zip(queries, PAH.synonyms, strict=True):
        for part in (f'BODY:"{synonym.text}"', 'BODY:"PAH"', 'BODY:"in vitro"', "OPEN_ACCESS:y", "PUB_TYPE:"):
            assert part in query
    assert sum("PMC1" in request["path"] for request in epmc.requests) == 1
    assert search(client, classifier.load(), PAH, 1).more


def test_full_texts_that_are_not_served_cost_one_request_each_and_no_other_paper(epmc, client):
    epmc.searches = {"R158W": {"*": page(*map(hit, range(1, 7)))}}
    refused = ["PMC2", "PMC3", "PMC4", "PMC5"]
    epmc.texts = {"PMC1": article(DAMAGING), "PMC6": article(NORMAL), **dict.fromkeys(refused, (500, b"", {}))}
    for _ in range(2):
        findings = search(client, classifier.load(), PAH, 100)
        assert {paper.pmcid for paper in findings.papers} == set(findings.read) == {"PMC1", "PMC6"}
        assert findings.failed == refused
    assert sum("fullTextXML" in request["path"] for request in epmc.requests) == 6


def test_three_full_texts_in_a_row_from_a_server_that_is_down_are_an_outage(epmc, client):
    epmc.searches = {"R158W": {"*": page(*map(hit, range(1, 4)))}}
    epmc.texts = dict.fromkeys(["PMC1", "PMC2", "PMC3"], (503, b"", {}))
    with pytest.raises(OutageError, match="HTTP 503"):
        search(client, classifier.load(), PAH, 100)


def test_the_command_finds_the_assays_in_a_real_article(epmc, store, cli, recorded):
    epmc.searches["M1775R"] = {"*": recorded("search_by_pmid.json")}
    epmc.texts["PMC3040717"] = recorded("jats/PMC3040717.xml")
    (paper,) = json.loads(cli("literature", "search", "BRCA1 p.Met1775Arg", "--format", "json").stdout)
    assert (paper["pmid"], paper["code"], paper["cited"]) == ("20516115", "PS3", None)
    assert all("M1775R" in passage["text"] for passage in paper["passages"])
    assert "give a gene and a change" in cli("literature", "search", "R158W", status=2).stderr
