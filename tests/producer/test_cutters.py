"""Our cutters, against lxml and plain splitting, wherever the chunks end."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from vuswatch_producer.readers import source
from vuswatch_producer.readers.cutter import cut_records, read_root
from vuswatch_producer.readers.source import MalformedError
from vuswatch_producer.readers.tabular import cut_lines

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)
DECOYS = ["</Rec>", "<Rec>", "</Root>", "<![CDATA[", "<!- ", "<?", "]] >", " ", "é"]
decoys = st.lists(st.sampled_from(DECOYS), max_size=3).map("".join)
misc = st.one_of(st.sampled_from(["", "\n", "\r\n  "]), decoys.map("<!--{}-->".format), decoys.map("<?pi {}?>".format))
content = st.one_of(
    misc,
    decoys.map("<![CDATA[{}]]>".format),
    st.sampled_from(["text!?", "&lt;/Rec&gt;", "<Record>x</Record>", "<a b='>' c=\"'\"/>", "-->"]),
)
records = st.builds("{}<Rec>{}</Rec{}>".format, misc, st.lists(content).map("".join), st.sampled_from(["", " \n"]))
documents = st.builds(
    "{}<Root a='>'>{}{}</Root>{}".format, misc, st.lists(records, max_size=4).map("".join), misc, misc
)


def cut(data, size):
    root = read_root(data)
    body = data[len(root.opening) :]
    chunks = (body[start : start + size] for start in range(0, len(body), size))
    return [bytes(record) for batch in cut_records(chunks, root, "Rec") for record in batch]


def canonical(element):
    return etree.tostring(element, method="c14n")


@seeded
@given(documents, st.integers(1, 60))
def test_records_are_those_that_lxml_finds(document, size):
    data = document.encode()
    expected = [canonical(element) for element in etree.fromstring(data).findall("Rec")]
    assert [canonical(etree.fromstring(record)) for record in cut(data, size)] == expected


@seeded
@given(documents, st.integers(1, 60), st.data())
def test_a_truncated_document_is_refused_whenever_lxml_refuses_it(document, size, data):
    short = document.encode()[: data.draw(st.integers(0, len(document)))]
    try:
        expected = len(etree.fromstring(short).findall("Rec"))
    except etree.XMLSyntaxError:
        with pytest.raises(MalformedError):
            cut(short, size)
    else:
        assert len(cut(short, size)) == expected


@seeded
@given(st.lists(st.text("a\t\n\r").map(str.encode)))
def test_lines_do_not_depend_on_chunks(chunks):
    lines = [line.removesuffix(b"\n") for batch in cut_lines(chunks) for line in batch]
    assert lines == b"".join(chunks).split(b"\n")


def test_an_endless_record_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(source, "MAX_RECORD_BYTES", 1 << 20)
    for cutter in (cut_lines, lambda chunks: cut_records(chunks, read_root(b"<Root>"), "Rec")):
        with pytest.raises(MalformedError, match="larger than the limit of 1 MB"):
            list(cutter(iter(lambda: b"<a>" * 100_000, None)))
