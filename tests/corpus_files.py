"""Small files of each kind of corpus, and what their documents are by the manual."""

import io
from email.message import EmailMessage

import pyarrow
import pyarrow.parquet

TREC = """<DOC>
<DOCNO> AP-1 </DOCNO>
<DOCHDR>
http://example.org/ Content-Type: hidden
</DOCHDR>
<HEADLINE>Coal &amp; gas</HEADLINE>
<TEXT>
If a<b then <P>mines<P>close&hyph;down, says <ann@example.org>
</TEXT>
</DOC>
<doc><docno>AP-2</docno><title>Hens</title><script>secret()</script>red<b>dish</b> café</DOC>
"""
XML = """<?xml version="1.0"?>
<!DOCTYPE set SYSTEM "absent.dtd">
<s:set xmlns:s="urn:s" xmlns:dc="urn:dc"><note>outside</note>
<s:Item key="k1"><id>7</id><year>2007</year><dc:title>H<sub>2</sub>O M&uuml;ller</dc:title>
<refs><ref to="r1"><id>8</id></ref><ref to="r2"/></refs></s:Item>
<s:Item key="k2"><id>9</id><body><![CDATA[a <cat>]]></body></s:Item>
</s:set>"""


def page(title, text, namespace=0, more="", time="2016-04-22T10:19:33Z"):
    escaped = text.replace("&", "&amp;").replace("<", "&lt;")
    revision = f"<revision><timestamp>{time}</timestamp><text>{escaped}</text></revision>"
    return f"<page><title>{title}</title><ns>{namespace}</ns><id>5</id>{more}{revision}</page>\n"


def dump(*pages):
    names = '<namespace key="6">Datei</namespace><namespace key="14">Kategorie</namespace>'
    return (
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n'
        f"<siteinfo><namespaces>{names}</namespaces></siteinfo>\n{''.join(pages)}</mediawiki>\n"
    )


def message(subject, text, sender="ann@example.org", date="Thu, 15 Apr 1993 23:30:00 -0400"):
    made = EmailMessage()
    made["From"] = sender
    made["Subject"] = subject
    made["Date"] = date
    made.set_content(text)
    return made


def mbox(*messages):
    start = b"From ann@example.org Thu Apr 15 15:35:43 1993\n"
    return b"".join(start + bytes(one) + b"\n" for one in messages)


def warc_record(kind, address, block, content_type="application/http; msgtype=response"):
    headers = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {address}\r\n"
        f"WARC-Date: 2024-05-18T01:58:10Z\r\nContent-Type: {content_type}\r\n"
        f"Content-Length: {len(block)}\r\n\r\n"
    )
    return headers.encode() + block + b"\r\n\r\n"


def response(address, body, *headers, status="200 OK", content_type="text/html"):
    head = "\r\n".join([f"HTTP/1.1 {status}", f"Content-Type: {content_type}", *headers, "", ""])
    return warc_record("response", address, head.encode() + body)


def parquet(columns, **options):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), file, **options)
    return file.getvalue()


# Each has its options, its file, and the text of each document. FILE stands for the file's name.
SAMPLES = {
    "trec": (
        [],
        TREC.encode(),
        {
            "AP-1": "Coal gas If a b then mines close down says ann example org",
            "AP-2": "Hens reddish café",
        },
    ),
    "xml": (["--record=item"], XML.encode(), {"FILE#1": "7 2007 H2O Müller 8", "FILE#2": "9 cat"}),
    "wikipedia": (
        [],
        dump(
            page("Coal mine", "A '''[[coal|black]]''' pit{{cite web|url=x}}<ref>book</ref>"),
            page("Pit", "#REDIRECT [[Coal mine]]", more='<redirect title="Coal mine"/>'),
            page("Talk:Pit", "chatter", namespace=1),
        ).encode(),
        {"Coal mine": "Coal mine A black pit"},
    ),
    "mail": (
        [],
        mbox(message("Grüße", "red fox"), message("Hens", "blue 索引")),
        {"FILE#1": "Grüße red fox", "FILE#2": "Hens blue 索引"},
    ),
    "warc": (
        [],
        response("http://a.example/", b"<title>Pit</title><script>x</script>coal\r\n<b>m</b>ine")
        + response("http://a.example/i.png", b"\x89PNG\0\r", content_type="image/png"),
        {"http://a.example/": "Pit coal mine"},
    ),
    "parquet": (
        [],
        parquet({"id": [1, 2], "text": ["red fox", "café"]}),
        {"1": "red fox", "2": "café"},
    ),
}


def documents_of(kind, file):
    return {name.replace("FILE", file): text for name, text in SAMPLES[kind][2].items()}
