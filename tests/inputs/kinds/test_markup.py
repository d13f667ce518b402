"""--input trec, xml and wikipedia."""

import re
import socket
from unittest import mock

import pytest
import reference
from corpus_files import TREC, XML, dump, page
from hypothesis import given
from hypothesis import strategies as st
from support import (
    LOCAL,
    ROOT,
    built,
    counters,
    error_line,
    found,
    index_text,
    peak_mb,
    pipe,
    refusal,
    search,
    stored,
    stored_fields,
    write,
)

from invindex.errors import InputError
from invindex.inputs.documents import Source
from invindex.inputs.kinds.kind import read_documents
from invindex.inputs.markup import wikitext, xml
from invindex.inputs.report import Report
from invindex.settings import Settings

ITEMS = ["--input=xml", "--record=Item"]


def texts(data, size=1 << 20, **settings):
    blocks = [data[at : at + size] for at in range(0, len(data), size)]
    documents = read_documents(Source("f", blocks), Settings(**settings), Report())
    return {name: "".join(text) for name, text, _ in documents}


def words(text):
    return " ".join(re.findall(r"\w+", text))


# ---- TREC ----


@given(st.integers(1, 60))
def test_blocks_may_end_anywhere(size):
    assert texts(TREC.encode(), size, input="trec") == texts(TREC.encode(), input="trec")


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ("<DOC><DOCNO>1\nred <TEXT>fox</DOC>", "red fox"),
        ("<DOC><DOCNO>1</DOCNO><A>red</A><B>fox</B><X>hen</X>x<Y>y</Y></DOC>", "redfox hen x y"),
        ("<DOC><DOCNO>1</DOCNO>a <doc>b</doc> c <doc> d</DOC>", "a b c d"),
        ("<DOC><DOCNO>1</DOCNO><!-- PJG --><F P=105>AT&T</F> x</i>y</p>z</DOC>", "AT T xy z"),
        ("<DOC><DOCNO>1</DOCNO>" + "<div>" * 5000 + "deep" + "</div>" * 5000 + "</DOC>", "deep"),
    ],
    ids=range(5),
)
def test_sgml_as_collections_have_it(record, expected):
    assert words(texts(record.encode(), input="trec")["1"]) == expected


@pytest.mark.parametrize(
    "text",
    [
        "alpha <? beta",
        "alpha <? beta\n> quoted <<! gamma\n> again",
        "alpha <script> beta <style> gamma",
        "alpha <!-- beta <![CDATA[ gamma",
        "<grin> #include <stdio.h> <a long time ago> </rant> <textarea> x",
        "get(&notes, &timeout); p = &value;",
    ],
)
def test_what_is_never_closed_is_text(text):
    record = f"<DOC><DOCNO>1</DOCNO><TEXT>{text}</TEXT></DOC>"
    assert words(texts(record.encode(), input="trec")["1"]) == words(text)


def test_a_web_page_in_a_record_has_no_words_of_its_markup():
    page = (
        '<!DOCTYPE html><?xml version="1.0"?><html><body bgcolor=red><!-- <b>no --><hr noshade>'
        '<a title="x>y">one<li>two<br/><script>a<b <!--</script><noscript><p>three</noscript>'
        "<![CDATA[<i>four</i>]]> caf&eacute; &#233;t&eacute -->"
    )
    found = texts(f"<DOC><DOCNO>1</DOCNO>{page}</DOC>".encode(), input="trec")
    assert words(found["1"]) == "one two three four café été"


def test_another_tag_and_paths(tmp_path):
    reuters = (
        '<REUTERS NEWID="5"><PLACES><D>usa</D><D>uk</D></PLACES><TITLE>Oil<BODY>up<P>now</REUTERS>'
    )
    options = ["--record=reuters", "--id-field=@newid", "--text-field=body"]
    index = built(tmp_path, {"f": reuters}, "--input=trec", *options, "--field=place=PLACES/D")
    assert index_text(index) == reference.frequencies({"5": "up now"})
    assert stored_fields(index) == {"5": {"title": ["Oil"], "place": ["usa", "uk"]}}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("<DOC><DOCNO>1</DOCNO>\n\n<DOC><DOCNO>2</DOCNO></DOC>", "line 1: <DOC> is not closed"),
        (TREC + "lost\n</DOC>", "line 13: </DOC> closes nothing"),
        (TREC + "<DO", "line 12: a tag is never closed"),
        ("<DOC><ID>1</ID><TEXT lang=x>a</TEXT></DOC>", "no id in 'DOCNO'.* id, text, text/@lang"),
        ("<top><num>1</num></top>", "--record DOC matches nothing; its tags are top, num"),
    ],
    ids=range(5),
)
def test_a_malformed_trec_file(tmp_path, text, problem):
    assert re.search(f"^invindex: f: .*{problem}", refusal(tmp_path, {"f": text}, "--input=trec"))


def test_text_between_records_is_counted(tmp_path, out):
    source = write(tmp_path / "in", {"f": f"<FILE>\n{TREC}\nlost words\n</FILE>"})
    assert "STRAY_TEXT=1 " in (said := LOCAL.launch("--input=trec", source, out).stderr)
    assert "f, line 14" in said


@pytest.mark.slow
@pytest.mark.parametrize("inner", ["<p>" * 150, "<doc>\n</doc>\n" * 40], ids=["plain", "nested"])
def test_a_large_trec_file_is_shared_among_tasks(tmp_path, inner):
    documents = {f"d{n}": f"w{n % 97} common" for n in range(8011)}
    records = (
        f"<DOC>\n<DOCNO>{name}</DOCNO>\n{inner}{text}</DOC>\n" for name, text in documents.items()
    )
    index = built(tmp_path, {"f": "".join(records)}, "--input=trec", "-Dmapreduce.job.maps=3")
    assert bool(index_text(index) == reference.frequencies(documents))
    tasks = [line["source"] for line in stored(index) if "source" in line]
    assert len(tasks) == (1 if "doc" in inner else 3)


def test_topics(tmp_path):
    index = built(tmp_path, {"f": TREC}, "--input=trec")
    files = {
        "old": "<top>\n<head> Tipster\n<num> Number: 051\n<title> Topic: coal\nmines\n"
        "<desc> Description: hens\n</top>\n",
        "web": '<?xml version="1.0"?>\n<track><topic number="51"><query>coal mines</query>'
        "<description>hens</description></topic></track>",
        "cacm": "\n<DOC>\n<DOCNO> 51 </DOCNO>\n coal mines\n</DOC>",
        "microblog": "<top>\n<num> Number: MB051 </num>\n<title> coal mines </title>\n</top>",
        "trials": '<topics><topic number="51">Coal mines.</topic></topics>',
        "tsv": "51\tcoal mines",
        "wt09": "wt09-51:coal mines",
        "million": "51:4:coal mines",
    }
    write(tmp_path, {**files, "cut": files["old"][:-9], "bare": "<top><num>1</top>", "none": ""})
    (run,) = {search(index, "--queries", tmp_path / name).stdout for name in files}
    assert re.fullmatch(r"51 Q0 AP-1 1 \S+ invindex\n", run)
    for name, problem in (("cut", "line 1: <top> is never"), ("bare", "<title>"), ("none", "no q")):
        assert problem in error_line(search(index, "--queries", tmp_path / name))


# ---- XML ----


def test_paths(tmp_path):
    fields = ["--field=year", "--field=to=refs/ref/@to", "--field=@key", "--field=id"]
    options = ["--id-field=id", "--text-field=dc:title", "--text-field=BODY", *fields]
    index = built(tmp_path, {"f": XML}, *ITEMS, *options)
    assert index_text(index) == reference.frequencies({"7": "H2O Müller", "9": "cat"})
    assert stored_fields(index) == {
        "7": {"year": ["2007"], "to": ["r1", "r2"], "@key": ["k1"], "id": ["7"]},
        "9": {"@key": ["k2"], "id": ["9"]},
    }
    assert counters(index)["MISSING_FIELDS"] == 2


def test_two_slashes_stand_for_any_depth():
    record = b'<r><a><id>1</id><s>one <s>two</s></s></a><b><s>three</s><c><d k="four"/></c></b></r>'
    paths = {"id_field": "//id", "text_field": ("//s", "b//@k")}
    assert words(texts(record, input="xml", record=("r",), **paths)["1"]) == "one two three four"


def test_a_record_takes_nothing_from_one_that_it_cites(tmp_path):
    cited = "<ref><id>1</id><year>1951</year></ref>"
    files = {"f": f"<all><r><id>1</id><year>2020</year></r><r>zebra{cited}</r></all>"}
    index = built(tmp_path, files, "--input=xml", "--record=r", "--id-field=id", "--field=year")
    assert stored_fields(index) == {"1": {"year": ["2020"]}} and counters(index)["BAD_RECORDS"] == 1


@pytest.mark.parametrize("option", ["--id-field=", "--text-field=", "--field=y="])
def test_a_path_that_is_further_down_is_an_error_that_says_where(tmp_path, option):
    files = {"f": "<Item><ref><year>1951</year></ref></Item>"}
    assert re.search("in ref/year: .* //year", refusal(tmp_path, files, *ITEMS, f"{option}year"))
    assert found(built(tmp_path, files, *ITEMS, f"{option}//year"), "1951")


@pytest.mark.parametrize("kind", ["xml", "trec"])
def test_several_kinds_of_record(tmp_path, kind):
    files = {"f": '<all><a id="1">fox <b>red</b></a><c id="2">x</c><b id="3">hen</b></all>'}
    options = [f"--input={kind}", "--id-field=@id", "--record=a", "--record=b"]
    assert "--record d matches nothing" in refusal(tmp_path, files, *options, "--record=d")
    index = built(tmp_path, files, *options, "--store")
    assert index_text(index) == reference.frequencies({"1": "fox red", "3": "hen"})
    shown = search(index, "--show=3", "--show=1").stdout
    assert shown == "==> 3 <==\nhen\n\n==> 1 <==\nfox red\n"


def test_an_unknown_entity_is_a_space_and_is_counted(tmp_path):
    files = {"f": '<Item k="red&x;fox">hen&x;cat <![CDATA[a&x;]]></Item>'}
    index = built(tmp_path, files, *ITEMS, "--text-field=@k", "--text-field=/", "--store")
    assert stored(index)[0]["text"] == "red fox\nhen cat a&x;"
    assert counters(index)["UNKNOWN_ENTITIES"] == 2


@pytest.mark.parametrize("padding", [0, xml.PIECE - 70])
@pytest.mark.parametrize(
    "prolog", ["", '<!DOCTYPE r SYSTEM "r.dtd">', '<?xml version="1.0" standalone="yes"?>']
)
def test_entities_of_html_and_characters_that_xml_forbids(prolog, padding):
    record = '<r id="M&uuml;ller" b="a&#x0E;b">caf&eacute;&#11;c\fd&LT;<![CDATA[&eacute;]]></r>'
    data = f"{prolog}<all>{' ' * padding}{record}</all>".encode()
    paths = {"id_field": "@id", "text_field": ("@b", "/")}
    for size in (1 << 20, 7)[: 1 + (not prolog)]:
        found = texts(data, size, input="xml", record=("r",), **paths)
        assert found == {"Müller": "a b\ncafé c d<&eacute;"}


@pytest.mark.parametrize(
    ("options", "listing"),
    [
        ([], "needs --record TAG, .* set, note, Item, id, year"),
        (["--record=Itme"], "--record Itme matches nothing; its tags are set, note, Item, id"),
        (["--record=Itme", "--skip-unreadable"], "Itme matches nothing.* f has set, note, Item"),
        (["--record=Item", "--id-field=pmid"], "no id in 'pmid'.* @key, id, year, title"),
        (["--record=Item", "--text-field=abstract"], "abstract matches nothing.* refs/ref/@to"),
        (["--record=Item", "--field=yaer"], "--field yaer matches nothing.* f has @key, id, year"),
    ],
)
def test_what_matches_nothing_is_an_error_with_what_there_is(tmp_path, options, listing):
    assert re.search(listing, refusal(tmp_path, {"f": XML}, "--input=xml", *options))


@pytest.mark.parametrize(
    ("encoding", "declared", "text"),
    [
        ("gb18030", "GB2312", "索引 镕"),
        ("cp950", "Big5", "5€煤"),
        ("shift_jis", "Shift_JIS", "図書"),
        ("cp1252", "ISO-8859-1", "cœur"),
        ("utf-16", "UTF-16", "café"),
        ("utf-8", "UTF-16", "café"),
    ],
)
def test_the_declared_encoding_is_used(tmp_path, encoding, declared, text):
    data = f'<?xml version="1.0" encoding="{declared}"?><Item>{text}</Item>'.encode(encoding)
    done = pipe(write(tmp_path, {"f": data}), *ITEMS)
    assert done.stdout == reference.frequencies({"f#1": text})


def test_a_bad_byte_in_xml(tmp_path):
    files = {"f": b"<a>\n<Item>caf\xe9s fox</Item></a>"}
    assert "f: line 2 has a byte that is not utf-8" in refusal(tmp_path, files, *ITEMS)
    index = built(tmp_path, files, *ITEMS, "--skip-unreadable")
    assert index_text(index) == reference.frequencies({"f#1": "fox"})


def test_xml_that_is_not_well_formed(tmp_path):
    files = {"f": "<a>\n<Item><id>1</id>R&D<br></Item></a>"}
    assert re.search(r"f: line 2, column \d+: .* --input trec", refusal(tmp_path, files, *ITEMS))
    index = built(tmp_path, files, "--input=trec", "--record=Item", "--id-field=id")
    assert index_text(index) == reference.frequencies({"1": "R D"})


def test_nothing_outside_the_file_is_read(tmp_path):
    secret = write(tmp_path, {"secret": "password"}) / "secret"
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        entities = f'<!ENTITY a SYSTEM "{secret}"><!ENTITY b SYSTEM "{address}/b"><!ENTITY c "cat">'
        text = f'<!DOCTYPE Item SYSTEM "{address}/dtd" [{entities}]><Item>&a;&b;&c;&d;</Item>'
        index = built(tmp_path, {"f": text}, *ITEMS)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert index_text(index) == reference.frequencies({"f#1": "cat"})
    assert counters(index)["UNKNOWN_ENTITIES"] == 3


LAUGHS = '<!DOCTYPE a [<!ENTITY e0 "lol ">' + "".join(
    f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12)
)
OVERSIZED = {
    "an entity in a record": ("xml", lambda: LAUGHS + "]><a><Item>&e12;</Item></a>"),
    "an entity outside": ("xml", lambda: LAUGHS + "]><a>&e12;<Item/></a>"),
    "an entity in an attribute": ("xml", lambda: LAUGHS + ']><Item b="&e12;"/>'),
    "text": ("xml", lambda: "<Item>" + "word " * 10**7),
    "elements": ("xml", lambda: "<Item>" + "<b/>" * 10**7),
    "a comment": ("xml", lambda: "<a><!--" + "word " * 10**7),
    "trec's text": ("trec", lambda: "<Item>" + "word " * 10**7),
    "trec's elements": ("trec", lambda: "<Item>" + "<b>" * 10**6 + "</Item>"),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", OVERSIZED)
def test_what_is_too_large_is_refused_in_little_memory(tmp_path, out, case):
    kind, make = OVERSIZED[case]
    arguments = [f"--input={kind}", "--record=Item", write(tmp_path / "in", {"f": make()}), out]
    peak, done = peak_mb("bash", ROOT / "run_streaming.sh", "--local", *arguments, check=False)
    assert re.match(r"invindex: f: line 1\b.*(limit|has over)", error_line(done)) and peak < 150


def test_an_old_expat_gets_no_entity_inside_another():
    with mock.patch.object(xml, "LIMITS_ENTITIES", False), pytest.raises(InputError) as end:
        texts(f"{LAUGHS}]><a>&e2;</a>".encode(), input="xml", record=("a",))
    assert "'e1' holds another" in str(end.value)


# ---- Wikipedia ----


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("[[coal]]s [[pit|deep ''mine'']] [[:Kategorie:Fuel]]", "coals deep mine Kategorie Fuel"),
        ("a{{Infobox|name=x}}b<ref name=r>{{cite|url=http://x}} y</ref>c<!-- no -->d", "a b cd"),
        ("[[Datei:Pit.gif|thumb|200px|alt=no|An old [[pit]]]] [[Bild:A.jpg|left]]", "An old pit"),
        ("[[Kategorie:Fossil fuel|sort]] [[de:Kohle]] __NOTOC__", "Fossil fuel"),
        ("== Use ==\n* one\n* two\n[http://x.org site] [http://y.org]", "Use one two site"),
        (
            '{| class="wikitable"\n|-\n! style="x" | A!!B\n|-\n|1||2\n|colspan="2" {{yes}}\n|}',
            "A B 1 2",
        ),
        (
            "H<sub>2</sub>O&nbsp;caf&eacute;<br>x <math>\\frac{a}{b}</math> '''open",
            "H2O café x open",
        ),
        ("<gallery>\nFile:A.jpg|A [[pit]]\nB.png\n</gallery>", "A pit"),
        (
            "Is {{convert|812|m}} high, on {{nihongo|Hashima|端島}}.",
            "Is 812 m high on Hashima 端島",
        ),
        (
            "Say {{lang|fr|''mine'' [[de]]}} to {{formatnum:812}} {{zh|s=煤|n=y}}",
            "Say mine de to 812 煤",
        ),
        (
            "{{quote|Fondly do we hope|Lincoln}}\n{{Main|Coal}}\n{{DEFAULTSORT:X}}",
            "Fondly do we hope Lincoln",
        ),
        (
            "{{Zitat|Text=Glück auf, der Steiger kommt.|Datum=1531|Stil=breit}}",
            "Glück auf der Steiger kommt",
        ),
        ("{{引文|text=学而时习之，不亦说乎}}\n* {{flag|Wales}}", "学而时习之 不亦说乎 Wales"),
        (
            "Is {{val|3|u=kg}}. {{sfn|Doan|2007|p=5}} So. {{USS|Hen|1938}} is",
            "Is 3 kg So Hen 1938 is",
        ),
        ("{|\n|{{convert|5|km|abbr=on}}\n|}", "5 km"),
        (
            "Coal.{{sfn|Smith|2003|p=5}}{{citation needed|date=May 2015}}\n"
            "* {{cite book|last=Smith|title=The history of coal mining in Wales.}}\n"
            "* {{Literatur|Autor=A. Au|Titel=Kohle|Verlag=Haus der alten Bücher|Jahr=1999}}\n"
            "* {{official|http://example.org/}}",
            "Coal",
        ),
        (
            "[[Datei:B.jpg|Stollen|mini]] [[Datei:C.jpg|mini]] [[Plik:D.jpg|Szyb|mały]]",
            "Stollen Szyb",
        ),
        ("<nowiki><vector></nowiki> map<int> <pre><b> {{x}}</pre> <span>a", "vector map int b x a"),
        ("-{煤}-矿 -{A|zh-hans:软件;zh-hant:軟體;}-", "煤矿 软件 軟體"),
    ],
    ids=range(19),
)
def test_markup_is_taken_off(wikitext, expected):
    assert (
        words(texts(dump(page("T", wikitext)).encode(), input="wikipedia")["T"]) == f"T {expected}"
    )


def test_pages_that_are_left_out_and_the_fields(tmp_path):
    older = "<revision><timestamp>2001-01-01T00:00:00Z</timestamp><text>old</text></revision>"
    history = page("A", "new", more=older).replace("</page>", f"{older}</page>")
    pages = [history, page("B", "#redirect [[A]]"), page("Talk:A", "x", 1)]
    index = built(tmp_path, {"f": dump(*pages)}, "--input=wikipedia", "--field=id")
    assert index_text(index) == reference.frequencies({"A": "A new"})
    assert (counters(index)["REDIRECTS"], counters(index)["OTHER_NAMESPACES"]) == (1, 1)
    expected = {"title": ["A"], "date": ["2016-04-22T10:19:33Z"], "id": ["5"]}
    assert stored_fields(index) == {"A": expected}


def test_a_long_article_gives_the_same_words_in_pieces():
    section = "\n== Use ==\n{{box|\n* hidden\n}}<ref>\n* cited</ref>\n* [[a|b]]<ref name=r/>"
    table = '\n{| class="x"' + '\n|- style="y"\n| align=left | cell<!--\n|- old -->' * 9 + "\n|}"
    data = dump(page("T", (section + table) * 9)).encode()
    with mock.patch.object(wikitext, "PIECE", 30):
        assert words(texts(data, input="wikipedia")["T"]) == "T" + (" Use b" + " cell" * 9) * 9


@pytest.mark.parametrize(
    "opener", ["{{a|", "[[a|", "<a ", "[http://a ", "{{a|[[a|}}]]", "{{a|[[a|<ref>"]
)
def test_markup_that_is_never_closed_does_not_hold_the_job_up(opener):
    """The parser alone would take many minutes."""
    found = texts(
        dump(page("T", opener * 40_000 + " [http://x.org coal]")).encode(), input="wikipedia"
    )
    kept = {"T", "coal"} | ({"a"} if opener != "<a " else set())
    assert set(words(found["T"]).split()) - {"http", "x", "org"} == kept


def test_a_dump_that_powershell_has_saved(tmp_path):
    source = write(tmp_path, {"f": dump(page("Café", "noir")).encode("utf-16")})
    assert pipe(source, "--input=wikipedia").stdout == reference.frequencies({"Café": "Café noir"})


def test_a_mark_of_another_encoding_is_refused(tmp_path):
    message = refusal(tmp_path, {"f": f"\ufeff{TREC}"}, "--input=trec", "--encoding=cp1252")
    assert "byte-order mark of utf-8" in message
