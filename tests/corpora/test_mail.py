"""--input mail."""

import base64

import pytest
import reference
from corpus_files import mbox, message
from support import LOCAL, built, counters, found, index_text, refusal, stored, stored_fields, write

MAIL = "--input=mail"


def raw(headers, body):
    return b"From: ann@example.org\n" + headers + b"\n\n" + body + b"\n"


def test_a_mailbox_of_mixed_charsets_and_encodings(tmp_path):
    texts = {
        ("koi8-r", "base64"): "уголь шахта",
        ("iso-8859-1", "quoted-printable"): "café " + "long" * 30,
        ("gb2312", "8bit"): "倒排索引",
        ("iso-2022-jp", "7bit"): "図書",
        ("utf-16", "base64"): "wide",
    }
    messages = [message("", "") for _ in texts]
    for one, ((charset, transfer), text) in zip(messages, texts.items()):
        one.set_content(text.encode(charset), "text", "plain", cte=transfer)
        one.set_param("charset", charset)
    index = built(tmp_path, {"m": mbox(*messages)}, MAIL)
    expected = {f"m#{number}": text for number, text in enumerate(texts.values(), 1)}
    assert index_text(index) == reference.frequencies(expected)


@pytest.mark.parametrize(
    ("header", "subject"),
    [
        (b"=?iso-8859-1?Q?caf=E9_au?=\n =?utf-8?b?IGxhaXQ=?= time", "café au lait time"),
        (b"=?utf-8?q?=E7=B4?= =?UTF-8?Q?=A2?=", "索"),
        (b"=?gb2312?B?" + base64.b64encode("镕".encode("gbk")) + b"?=", "镕"),
        ("voilà =?x-unknown?q?caf=C3=A9?= хорошо".encode(), "voilà café хорошо"),
        ("уголь".encode("koi8-r") + b"\nContent-Type: text/plain; charset=koi8-r", "уголь"),
        (b"=?utf-8?b?x?= =?hex?q?41?=", "=?utf-8?b?x?= =?hex?q?41?="),
        (b"caf\xe9 au lait", "caf\ufffd au lait"),
    ],
)
def test_encoded_headers(tmp_path, header, subject):
    index = built(tmp_path, {"m": raw(b"Subject: " + header, b"body")}, MAIL)
    assert stored_fields(index)["m"]["subject"] == [subject]


def test_parts_and_attachments(tmp_path):
    both = message("one", "plain")
    both.add_alternative("<p>copy", subtype="html")
    both.add_attachment(b"\x89PNG hidden", "image", "png")
    both.add_attachment("notes", filename="a.txt")
    both.add_attachment(message("inner", "forwarded"))
    blank = message("two", " ")
    blank.add_alternative("<style>p{}</style><p>only&nbsp;h<b>tml</b>", subtype="html")
    flowed = raw(b"Content-Type: text/plain; format=flowed; delsp=yes", b"unbro \nken")
    files = {"both": bytes(both), "blank": bytes(blank), "flowed": flowed}
    index = built(tmp_path, files, MAIL, "--strip-html")
    expected = {"both": "one plain notes inner forwarded", "blank": "two only html"}
    assert index_text(index) == reference.frequencies({**expected, "flowed": "unbroken"})
    assert counters(index)["ATTACHMENTS"] == 1


def test_a_bad_byte_loses_only_its_word(tmp_path):
    files = {"m": mbox(raw(b"Subject: a", b"nul\0l caf\xe9s fox"))}
    index = built(tmp_path, files, MAIL)
    assert index_text(index) == reference.frequencies({"m#1": "fox"})
    assert counters(index)["UNREADABLE_WORDS"] == 2
    assert found(built(tmp_path / "named", files, MAIL, "--encoding=cp1252"), "cafés") == ["m#1"]


def test_fields(tmp_path):
    files = {
        "zone": bytes(message("Hi", "x", sender="Ann <ann@example.org>")),
        "odd": raw(b"Date: 16 Apr 93 14:11\nTo: a\nTo: b\nList-Id: <mines>", b"x"),
        "bad": raw(b"Date: yesterday", b"x"),
    }
    index = built(tmp_path, files, MAIL, "--field=list=list-id")
    sender = {"from": ["ann@example.org"]}
    assert stored_fields(index) == {
        "zone": {
            "subject": ["Hi"],
            "from": ["Ann <ann@example.org>"],
            "date": ["1993-04-16T03:30:00Z"],
        },
        "odd": {**sender, "to": ["a", "b"], "date": ["1993-04-16T14:11:00Z"], "list": ["<mines>"]},
        "bad": sender,
    }
    assert counters(index)["BAD_DATES"] == 1
    assert "has From, Date" in refusal(tmp_path / "typo", files, MAIL, "--field=cc")


def test_which_lines_start_a_message(tmp_path):
    text = (
        "\nFrom ann at example.org  Mon Jan  1 00:00:00 2001\nSubject: one\n\n"
        "From here we go\nNote: stays\n\nFrom 1990 to 1993\nthere\n"
        "From - Tue Jan 02 10:00:00 2001\nSubject: two\n\n>From me\n\n"
        "From -123456\nSubject: three\n\n"
    )
    index = built(tmp_path, {"m": text, "single": "Subject: a\n\n" + text}, MAIL)
    subjects = {name: fields["subject"] for name, fields in stored_fields(index).items()}
    assert subjects == {"m#1": ["one"], "m#2": ["two"], "m#3": ["three"], "single": ["a"]}
    assert found(index, "stays AND 1990 doc:m*") == ["m#1"]


def test_a_large_mailbox_is_shared_among_tasks(engine, tmp_path, out):
    documents = {f"m#{n}": f"w{n % 97} common {'x' * 600}" for n in range(1, 5001)}
    messages = [
        raw(b"Subject: " + text[:3].encode(), text[3:].encode()) for text in documents.values()
    ]
    messages[-1] = b"Date: never\n" + messages[-1]
    source = write(tmp_path / "in", {"m": mbox(*messages)})
    said = engine.launch(MAIL, "--positions", "-Dmapreduce.job.maps=3", source, out).stderr
    LOCAL.launch(MAIL, "--layout=frequencies", "-Dmapreduce.job.maps=3", source, tmp_path / "plain")
    assert bool(index_text(tmp_path / "plain") == reference.frequencies(documents))
    assert sum("source" in line for line in stored(out)) == 3
    assert f"m, line {6 * 4999 + 1}: never" in said


def test_a_mailbox_that_is_cut_off(tmp_path, out):
    last = message("two", "kept")
    last.add_attachment("words " * 100, filename="a.txt")
    files = {"m": mbox(message("one", "fox"), last)[:-200]}
    assert "m: line 11: it ends in the middle of this message" in refusal(tmp_path, files, MAIL)
    LOCAL.launch(MAIL, "--skip-unreadable", tmp_path / "in", out)
    assert found(out, "kept") == ["m#2"] and counters(out)["FLAWED_MESSAGES"] == 1


def test_text_without_headers_and_parts_without_end(tmp_path):
    nested = b"".join(
        b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(3000)
    )
    broken = raw(b"Content-Type: text/plain; charset*=a\0''b", b"hen")
    fox = message("", "fox")
    index = built(tmp_path, {"a": "just text", "b": mbox(fox, fox, nested, broken)}, MAIL)
    assert index_text(index) == reference.frequencies(
        {"a": "just text", "b#1": "fox", "b#2": "fox"}
    )
    assert (counters(index)["FLAWED_MESSAGES"], counters(index)["BAD_RECORDS"]) == (1, 2)


@pytest.mark.slow
def test_a_message_that_is_too_large(tmp_path, out):
    large = raw(b"Content-Type: image/png", (b"A" * 76 + b"\n") * 900_000)
    files = {"m": mbox(large, message("", "fox"))}
    assert "m: the message at line 1 has over 64,000,000" in refusal(tmp_path, files, MAIL)
    LOCAL.launch(MAIL, "--skip-unreadable", tmp_path / "in", out)
    assert found(out, "fox") == ["m#2"] and counters(out)["LARGE_RECORDS"] == 1


def test_a_mailbox_that_has_lost_its_start(tmp_path):
    index = built(tmp_path, {"m": b"last words\n\n" + mbox(message("", "fox"))}, MAIL)
    assert index_text(index) == reference.frequencies({"m#1": "fox"})
    assert counters(index)["STRAY_TEXT"] == 1


def test_a_mailbox_below_a_header_gets_a_note(tmp_path, out):
    source = write(tmp_path / "in", {"m": b"Archive: April\n\n" + mbox(message("", "fox"))})
    assert (
        "m: it starts with a header, so it is one message" in LOCAL.launch(MAIL, source, out).stderr
    )


def test_a_forwarded_text_without_headers_does_not_repeat_the_subject(tmp_path):
    files = {"m": raw(b"Subject: coal\nContent-Type: message/rfc822", b"\nfox")}
    assert index_text(built(tmp_path, files, MAIL)) == reference.frequencies({"m": "coal fox"})
