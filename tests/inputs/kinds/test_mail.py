"""--input mail."""

import base64
import re

import pytest
import reference
from corpus_files import mbox, message
from support import (
    LOCAL,
    built,
    counters,
    found,
    index_text,
    refusal,
    search,
    stored,
    stored_fields,
    write,
)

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
    both.add_alternative("<p>Plain", subtype="html")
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
    expected = {"a": "just text", "b#1": "fox", "b#2": "fox", "b#4": "hen"}
    assert index_text(index) == reference.frequencies(expected)
    assert counters(index)["FLAWED_MESSAGES"] == 2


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


def multipart(kind, *parts):
    body = b"".join(b"--%s\n%s\n" % (kind, part) for part in parts)
    head = b"Content-Type: multipart/%s; boundary=%s\n\n" % (kind, kind)
    return head + b"This is in MIME format.\n" + body + b"--%s--\n" % kind


HTML = b"Content-Type: text/html\n\n"
BASE64 = b"Content-Transfer-Encoding: base64\n\n"
FORWARDED = base64.encodebytes(b"Subject: coal\r\n" + BASE64 + b"Z2Fz\r\n")
APPLE = multipart(b"mixed", HTML + b"<p>coal", b"Content-Type: text/csv\n\npit", HTML + b"gas")
FAULTY_MESSAGES = [
    (multipart(b"alternative", b"\nCannot show HTML", HTML + b"coal"), "Cannot show HTML coal"),
    (multipart(b"alternative", b"\ncoal gas", APPLE), "coal pit gas"),
    (
        multipart(b"alternative", b"\nred fox\nran ps", HTML + b"Red fox ran far"),
        "red fox ran ps far",
    ),
    (multipart(b"alternative", "\n倒排\n索引".encode(), HTML + "倒排索引".encode()), "倒排 索引"),
    (multipart(b"mixed", b"\ncoal") + b"footer", "coal footer"),
    (multipart(b"digest", b"\nSubject: coal\n\ngas"), "coal gas"),
    (multipart(b"mixed", b"oops\nContent-Transfer-Encoding : base64\n\nY29hbA=="), "oops coal"),
    (b"Content-Transfer-Encoding: base64 \n\nY29hbA==", "coal"),
    (b"Content-Transfer-Encoding:\n BASE64 (by a gateway)\n\nY29hbA", "coal"),
    (b"Content-Transfer-Encoding: Quoted-Printable \n\nco= \nal", "coal"),
    (BASE64 + b"Y29hbA==\nIGdhcw==", "coal gas"),
    (BASE64 + b"Y29hbA==\n\n______\nList footer", "coal List footer"),
    (b"Subject: =?utf-8?b?Y29hbA==IGdhcw==?=\n", "coal gas"),
    (b"Content-Type: message/rfc822\n" + BASE64 + FORWARDED, "coal gas"),
    (b"Content-Type: text/html (x); charset=koi8-r (y)\n\n<p>\xd5\xc7\xcf\xcc\xd8", "уголь"),
    (b"Content-Type: text/plain; charset=iso-2022-jp-2\n\ncoal \x1b.J\x1bN!", "coal"),
    (b"Subject: coal\nno blank line\nNote: gas", "coal no blank line Note gas"),
]


def test_no_text_is_lost_or_counted_twice_on_any_python(python, tmp_path):
    files = {f"m{n}": b"From: ann\n%s\n" % data for n, (data, _) in enumerate(FAULTY_MESSAGES)}
    index = built(tmp_path, files, MAIL, "--python", python)
    expected = {f"m{n}": text for n, (_, text) in enumerate(FAULTY_MESSAGES)}
    assert index_text(index) == reference.frequencies(expected)


def test_fields_after_a_faulty_header(tmp_path):
    files = {"m": raw(b"broken fold\nSubject : pump\nCc: carol@example.com", b"x")}
    for options in ([], ["--field=Cc"]):
        index = built(tmp_path / str(len(options)), files, MAIL, *options)
        assert found(index, "fold subject:pump cc:carol from:ann") == ["m"]
        assert counters(index)["FLAWED_MESSAGES"] == 1


def emlx(data, flags):
    plist = f"<?xml version='1.0'?><plist><key>flags</key><integer>{flags}</integer></plist>\n"
    return b"%-10d\n%s%s" % (len(data), data, plist.encode())


def test_emlx_and_deleted_mail(tmp_path):
    marks = [b"X-Mozilla-Status: 0009", b"X-Mozilla-Status: 0001", b"X-Status: AD"]
    fox = raw(b"Subject: red", b"fox")
    files = {"1.emlx": emlx(fox, 1), "2.emlx": emlx(fox, 3), "cur/1:2,ST": fox}
    index = built(tmp_path, {**files, "m": mbox(*(raw(mark, b"hen") for mark in marks))}, MAIL)
    assert index_text(index) == reference.frequencies({"1.emlx": "red fox", "m#2": "hen"})
    assert found(index, "from:ann subject:red") == ["1.emlx"]
    assert counters(index)["DELETED_MESSAGES"] == 4
    assert "cut off" in refusal(tmp_path / "cut", {"3.emlx": emlx(fox, 1)[:40]}, MAIL)


def test_dates_on_any_python(python, tmp_path):
    dates = {
        "18 Nov 2013 00:26 GMT+01:00": "2013-11-17T23:26:00Z",
        "Mon, 18 Nov 2013 15:35:43 +05:30": "2013-11-18T10:05:43Z",
        "Mon, 18 Nov 2013 02:15 PM -0400": "2013-11-18T18:15:00Z",
        "November 18, 2013 12:15:01 am -0330 (NST)": "2013-11-18T03:45:01Z",
        "Mon Nov 18 10:00:00 CET 2013": "2013-11-18T09:00:00Z",
        "Sunday, 18-Apr-93 10.00.00 MET DST": "1993-04-18T08:00:00Z",
        "18 Apr 93 10:00 EDT": "1993-04-18T14:00:00Z",
        "2013-11-18T00:26:00.5+01:00": "2013-11-17T23:26:00Z",
        "18 Nov 2013 10:00 IST": "2013-11-18T10:00:00Z",
    }
    files = {f"m{n}": raw(f"Date: {date}".encode(), b"x") for n, date in enumerate(dates)}
    index = built(tmp_path, files, MAIL, "--python", python)
    assert [fields["date"][0] for fields in stored_fields(index).values()] == list(dates.values())
    assert counters(index)["UNKNOWN_ZONES"] == 1


def test_a_header_as_the_name(tmp_path):
    files = {"m": mbox(raw(b"Message-Id: <1@a>", b"fox"), raw(b"To: bob", b"hen"))}
    assert re.search(
        "--id-field Id matches nothing.* Message-Id",
        refusal(tmp_path, files, MAIL, "--id-field=Id"),
    )
    index = built(tmp_path, files, MAIL, "--id-field=Message-ID")
    assert index_text(index) == reference.frequencies({"<1@a>": "fox", "m#2": "hen"})
    assert counters(index)["MISSING_IDS"] == 1
    assert "[fox]" in search(index, "--snippets", "fox").stdout


def test_thousands_of_headers_and_parts_do_not_hold_the_job_up(tmp_path):
    """In quadratic time this would take an hour."""
    part = b"Content-Type: text/plain; charset=latin1\n\nfox"
    files = {"m": b"To: Ren\xe9\n" * 30_000 + multipart(b"mixed", *[part] * 30_000)}
    assert index_text(built(tmp_path, files, MAIL)) == "fox\t<m,30000>;<total,30000>.\n"
