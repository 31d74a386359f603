"""The xml format and xml.parse. What is written is judged by Python's own parser."""

import itertools
import json
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from harness import SANITIZED, dead_letters_to, destination, processor, source, text, wait_until, wrapped

NIL = "{http://www.w3.org/2001/XMLSchema-instance}nil"


def reading(penstock, dead_letters=None, **options):
    settings = {"delimiterElement": "e", "preserveRootElement": False} | options
    penstock.pipeline(
        source("in.xml", format="xml", xml=settings), destination("out.jsonl", format="json"), dead_letters=dead_letters
    )


def read(penstock, document, **options):
    penstock.write("in.xml", document)
    reading(penstock, **options)
    penstock.once()
    return penstock.records("out.jsonl")


def values(penstock):
    return [record["value"] for record in penstock.records("out.jsonl")]


def writing(penstock, rows, path="out.xml", **options):
    penstock.write("in.jsonl", text(row if isinstance(row, str) else json.dumps(row) for row in rows))
    penstock.pipeline(source("in.jsonl", format="json"), destination(path, format="xml", xml=options))


def written(penstock):
    return ElementTree.parse(penstock.folder / "out.xml").getroot()


def meaning(element):
    """All that a record keeps: not prefixes, nor the order among different names, nor the place of text."""
    content = (element.text or "") + "".join(child.tail or "" for child in element)
    children = [meaning(child) for child in sorted(element, key=lambda child: child.tag)]
    return element.tag, element.attrib, content if content.strip() else "", children


def test_text_stays_as_written_and_children_are_always_lists(penstock):
    document = "<r><e><zip>01234</zip><n>0</n><n><![CDATA[0]]></n><n/></e><e>a<!-- -->b<value>1</value>c</e></r>"
    assert read(penstock, document) == [
        {"zip": [{"value": "01234"}], "n": [{"value": "0"}, {"value": "0"}, {}]},
        {"text|value": "abc", "value": [{"value": "1"}]},
    ]


def test_an_element_is_not_taken_for_one_like_the_one_before(penstock):
    contents = ["<a/><b/>", "<a/><b/>", "<b/><a/>", "<b/><b/>", "<b/>", "x<b/>", "<value/><b/>", "<value/>", ""]
    rows = read(penstock, f"<r>{''.join(f'<e>{content}</e>' for content in contents)}</r>")
    assert [list(row.items()) for row in rows] == [
        [("a", [{}]), ("b", [{}])],
        [("a", [{}]), ("b", [{}])],
        [("b", [{}]), ("a", [{}])],
        [("b", [{}, {}])],
        [("b", [{}])],
        [("value", "x"), ("b", [{}])],
        [("value", [{}]), ("b", [{}])],
        [("value", [{}])],
        [],
    ]


def test_many_different_children_are_grouped(penstock):
    children = "".join(f"<c{n}>{turn}</c{n}>" for turn in "ab" for n in range(100))
    expected = {f"c{n}": [{"value": "a"}, {"value": "b"}] for n in range(100)}
    assert read(penstock, f"<r><e>{children}</e><e>{children}</e></r>") == [expected, expected]


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("ISO-8859-1", "latin-1"), ("windows-1252", "cp1252"), ("UTF-16", "utf-16"), ("utf-16", "utf-8-sig")],
)
def test_the_declared_charset_is_honoured(penstock, declared, encoding):
    document = f"<?xml version='1.0' encoding='{declared}'?>\r\n<r><e>Zoë</e></r>\r\n"
    assert read(penstock, document.encode(encoding)) == [{"value": "Zoë"}]


@pytest.mark.parametrize("delimiter", ["", "/a"])
def test_documents_may_follow_each_other(penstock, delimiter):
    documents = "<?xml version='1.0'?>\n<a>1</a>\n\ufeff<?xml version='1.0'?><!DOCTYPE a><a>2</a><a>3</a>\n<!-- end -->"
    assert read(penstock, documents, delimiterElement=delimiter) == [{"value": n} for n in "123"]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("<!DOCTYPE r [<!ENTITY x SYSTEM 'private.txt'>]><r><e>&x;</e></r>", "a DOCTYPE with an internal subset"),
        ("<!DOCTYPE r SYSTEM 'private.txt'><r><e>1</e></r>", "or an external entity is not read"),
        ("<!DOCTYPE r [<!ENTITY a 'aa'><!ENTITY b '&a;&a;'>]><r><e>&b;</e></r>", "a DOCTYPE with an internal subset"),
        ("<r>\n<x></y>\n<e>1</e></r>", "in.xml:2 (byte 9): invalid XML: mismatched tag"),
        ("<r><x a='1><e>1</e></r>", "this tag or a quote in it is not closed"),
        ("<r><e>&nbsp;</e></r>", "line 1, column 4 of the element: undefined entity"),
        ("<r><e>" + "<a>" * 600 + "</e></r>", "raise limits.nesting"),
        ("<r><e>1</r>", "in.xml:1 (byte 3): the file ends in the middle"),
        ("<r>", "in.xml:1 (byte 3)"),
        ('{"a": 1}', "there is text outside of any element"),
    ],
)
def test_bad_input_is_reported(penstock, document, message):
    penstock.write("private.txt", "private")
    penstock.write("in.xml", document)
    reading(penstock)
    assert message in penstock.once(expect=1).stderr
    assert penstock.lines("out.jsonl") == []


def test_a_bad_record_spares_its_neighbours(penstock):
    penstock.write("in.xml", "<r>\n<e>1</e>\n<e>\n  <a></e>\n<e>2</e><e k='1></e><e>\x01</e><e><p:a/></e><e>3</e></r>")
    reading(penstock, dead_letters=dead_letters_to("dead.jsonl"))
    penstock.once()
    assert values(penstock) == ["1", "2", "3"]
    assert len(penstock.lines("dead.jsonl")) == 4
    assert "line 4, column 8: mismatched tag" in penstock.lines("dead.jsonl")[0]


def test_reading_goes_on_at_a_mended_record(penstock):
    document = "<r xmlns:p='urn:p'><g><p:e>1</p:e></g><g><p:e>&</p:e><p:e>3</p:e></g></r>"
    penstock.write("in.xml", document)
    reading(penstock, delimiterElement="/r/g/q:e", namespaces={"q": "urn:p"})
    penstock.once(expect=1)
    penstock.write("in.xml", document.replace("&", "2"))
    penstock.once()
    assert values(penstock) == ["1", "2", "3"]


@pytest.mark.parametrize("cut", [20, 23, 38])
def test_a_document_may_arrive_in_two_parts(penstock, cut):
    document = "<r><g><e>a</e><e>1</e><e>b</e></g><g><e>c</e><e>2</e></g></r>"
    penstock.write("in.xml", document[:cut])
    reading(penstock, delimiterElement="/r/g/e[2]")
    penstock.once(expect=1)
    penstock.append("in.xml", document[cut:])
    penstock.once()
    penstock.once()
    assert values(penstock) == ["1", "2"]


def test_a_large_document_needs_a_delimiter(penstock):
    penstock.write("in.xml", "<r>" + "<e>1</e>" * 20_000 + "</r>")
    reading(penstock, delimiterElement="")
    assert "set xml.delimiterElement" in penstock.once("--limits.record-bytes", "65536", expect=1).stderr


def test_a_delimiter_that_matches_nothing_is_pointed_out(penstock):
    penstock.write("in.xml", "<shop><orders><order/><order/></orders></shop>")
    reading(penstock, delimiterElement="order")
    assert "elements include /shop, /shop/orders, /shop/orders/order" in penstock.once().stderr


@pytest.mark.parametrize(
    ("delimiter", "message"),
    [("//e", "expected a name"), ("/r/e[0]", "a position from 1"), ("p:e", "xml.namespaces.p")],
)
def test_a_bad_delimiter_is_refused(penstock, delimiter, message):
    reading(penstock, delimiterElement=delimiter)
    assert message in penstock("validate", "pipeline.yaml", expect=2).stderr


@pytest.mark.skipif(SANITIZED, reason="sanitizers take memory of their own")
@pytest.mark.parametrize("megabytes", [100, pytest.param(2048, marks=pytest.mark.full)])
@pytest.mark.parametrize("filling", ["records", "other elements", "comment"])
def test_memory_does_not_grow_with_the_document(penstock, filling, megabytes):
    name = "e" if filling == "records" else "x"
    block = "".join(f"<{name} id='{n}'><c{n}>{'text ' * 45}</c{n}></{name}>\n" for n in range(4096)).encode()
    path = penstock.folder / "in.xml"
    with path.open("wb") as file:
        file.write(b"<r><!--" if filling == "comment" else b"<r>")
        file.writelines(itertools.repeat(block, megabytes))
        file.write(b"--><e>end</e></r>" if filling == "comment" else b"<e>end</e></r>")
    penstock.pipeline(source("in.xml", format="xml", xml={"delimiterElement": "e"}), destination("-", format="json"))
    running = penstock.start(stdout=subprocess.PIPE)
    with running.process.stdout as output:
        count = sum(1 for _ in itertools.takewhile(lambda line: line != b'{"e":{"value":"end"}}\n', output))
        peak = running.peak_memory()
        running.stop()
    path.unlink()
    assert count == (4096 * megabytes if filling == "records" else 0)
    assert peak < 64_000_000


TANGLED = """<r xmlns="urn:d" xmlns:p="urn:p" xmlns:same="urn:p">
  <e id="a&#9;&#10;&#13;&quot;" p:k="1" xml:lang="en">a &amp; b<c>]]&gt;&#13;\n\t</c> tail<c/><same:c same:k="2"/></e>
  <p:e xmlns:p="urn:other"><p:c>1</p:c><same:c p:k="3"><d xmlns="">2</d></same:c><c xmlns="urn:inner"><c/></c></p:e>
  <e xmlns="">x<value>1</value><only value="1">2</only><ns1:c xmlns:ns1="urn:n">😀</ns1:c></e>
  <e xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><c i:nil="true"/></e>
</r>"""


@pytest.mark.parametrize("delimiter", ["", "e"])
@pytest.mark.parametrize(("xpaths", "attributes", "preserve"), list(itertools.product([False, True], repeat=3)))
def test_what_is_read_can_be_written(penstock, delimiter, xpaths, attributes, preserve):
    penstock.write("in.xml", TANGLED)
    options = {
        "delimiterElement": delimiter,
        "includeFieldXPaths": xpaths,
        "outputFieldAttributes": attributes,
        "preserveRootElement": preserve,
    }
    penstock.pipeline(source("in.xml", format="xml", xml=options), destination("out.xml", format="xml"))
    penstock.once()
    original = ElementTree.fromstring(TANGLED)
    first = 0 if preserve else 1
    expected = [meaning(element)[first:] for element in (original if delimiter else [original])]
    assert [meaning(element)[first:] for element in written(penstock)] == expected


def test_plain_rows(penstock):
    row = '{"value":1.10,"none":null,"empty":"","tags":["a",["b"]],"at":{"x":true},"unit price":"<&]]>\\r\\n","1€é":2}'
    writing(penstock, [row], rootElement="rows", recordElement="row")
    penstock.once()
    assert written(penstock).tag == "rows"
    (element,) = written(penstock).findall("row")
    assert [(child.tag, child.attrib, child.text) for child in element.iter()][1:] == [
        ("value", {}, "1.10"),
        ("none", {NIL: "true"}, None),
        ("empty", {}, None),
        ("tags", {}, "a"),
        ("tags", {}, None),
        ("item", {}, "b"),
        ("at", {}, None),
        ("x", {}, "true"),
        ("unit_x0020_price", {}, "<&]]>\r\n"),
        ("_x0031__x20AC_é", {}, "2"),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"a": [{"b": "\x00"}]}, "field /a[0]/b: XML cannot hold the character U+0000"),
        ({"attr|a": "\uffff"}, "XML cannot hold the character U+FFFF"),
        ({"p:a": 1}, "set xml.namespaces.p"),
        ({"ns|xmlns:p": ""}, "XML does not allow the prefix"),
        ({"ns|xmlns:p": "u", "ns|xmlns:q": "u", "attr|p:a": 1, "attr|q:a": 2}, "is given twice"),
    ],
)
def test_what_xml_cannot_hold_is_a_record_error(penstock, row, message):
    writing(penstock, [{"id": 1}, row])
    assert message in penstock.once(expect=1).stderr
    assert len(written(penstock)) == 1


def test_a_delete_needs_an_operation_field(penstock):
    penstock.write("in.jsonl", wrapped(None, "delete", payload={"before": {"e": {"value": "x"}}, "after": None}))
    for settings, code in [({}, 1), ({"operationField": "op"}, 0)]:
        penstock.pipeline(source("in.jsonl", format="opencdc"), destination("out.xml", format="xml", **settings))
        penstock.once(expect=code)
    assert meaning(written(penstock)[0]) == ("e", {}, "x", [("op", {}, "delete", [])])


@pytest.mark.parametrize("count", [0, 2])
def test_each_output_is_one_document(penstock, count):
    writing(penstock, [{"id": n} for n in range(count)])
    penstock.once()
    assert len(written(penstock)) == count
    penstock.append("in.jsonl", '{"id":9}\n')
    penstock.once()
    assert len(written(penstock)) == count + 1
    writing(penstock, [{"id": n} for n in range(count)], path="-")
    assert len(ElementTree.fromstring(penstock.once("--state", "other").stdout)) == count


def test_kills_leave_each_record_once_in_one_document(penstock):
    numbers = [str(n) for n in range(20_000)]
    penstock.write("in.xml", "<r xmlns='urn:u'>" + "".join(f"<e>{n}</e>" for n in numbers) + "</r>")
    settings = {"xml.delimiterElement": "e", "sdk.batch.size": 3}
    penstock.pipeline(source("in.xml", format="xml", **settings), destination("out.xml", format="xml"))
    output = penstock.write("out.xml", "")
    kills = 0
    for _ in range(6):
        size = output.stat().st_size
        running = penstock.start("--once")
        wait_until(lambda size=size, run=running: output.stat().st_size > size + 999 or run.process.poll() is not None)
        running.kill()
        kills += running.process.returncode == -signal.SIGKILL
    penstock.once()
    assert kills > 0
    assert [element.text for element in written(penstock).findall("{urn:u}e")] == numbers


def parsing(penstock, row, **settings):
    penstock.write("in.jsonl", json.dumps(row) + "\n")
    steps = [processor("xml.parse", **settings)]
    penstock.pipeline(source("in.jsonl", format="json"), destination("out.jsonl", format="json"), processors=steps)


ONE, TWO = {"value": "1"}, {"value": "2"}


@pytest.mark.parametrize(
    ("mode", "delimiter", "results"),
    [
        ("single", "/r/e[2]", [TWO]),
        ("single", "none", [None]),
        ("FIRST_ONLY", "e", [ONE]),
        ("list", "e", [[ONE, TWO]]),
        ("ALL_AS_LIST", "none", [[]]),
        ("SPLIT_INTO_MULTIPLE_RECORDS", "e", [ONE, TWO]),
        ("split", "none", []),
    ],
)
def test_parsing_a_field(penstock, mode, delimiter, results):
    row = {"doc": "<r><e>1</e><e>2</e></r>"}
    parsing(penstock, row, field="/doc", target=".Payload.After.x", multipleValues=mode, delimiterElement=delimiter)
    penstock.once()
    assert penstock.records("out.jsonl") == [row | {"x": result} for result in results]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"doc": "<r><e/><e/></r>"}, "set multipleValues"),
        ({"doc": "<r>\n <e><a></e></r>"}, "/doc: invalid XML at line 2, column 10: mismatched tag"),
        ({"doc": "<r><e/>"}, "the document is not closed"),
        ({"doc": "<r><e></r>"}, 'line 1, column 4: the element "e" that starts here is not closed'),
        ({"doc": "<!-- -->"}, "there is no XML document"),
        ({"doc": 1}, "not XML text"),
        ({}, "the record has no /doc"),
    ],
)
def test_a_field_that_cannot_be_parsed_is_a_record_error(penstock, row, message):
    parsing(penstock, row, field="/doc", xml={"delimiterElement": "e"})
    assert message in penstock.once(expect=1).stderr


def test_raw_bytes_are_parsed_in_their_declared_charset(penstock):
    penstock.write("in.txt", "<?xml version='1.0' encoding='ISO-8859-1'?><a>Zoë</a>\n".encode("latin-1"))
    penstock.pipeline(source("in.txt"), destination("out.jsonl", format="json"), processors=[processor("xml.parse")])
    penstock.once()
    assert values(penstock) == ["Zoë"]


def test_a_prefix_that_only_a_type_name_uses_stays_declared(penstock):
    declarations = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:t="urn:t"'
    penstock.write("in.xml", f'<r {declarations}><o><b xsi:type="t:X">1</b></o></r>')
    penstock.pipeline(source("in.xml", format="xml", xml={"delimiterElement": "o"}), destination("-", format="xml"))
    assert 'xmlns:t="urn:t"' in penstock.once().stdout
