"""Folders, globs, archives and converters, as people have them."""

import gzip
import io
import json
import lzma
import re
import shlex
import shutil
import struct
import sysconfig
import tarfile
import zipfile
import zlib

import pytest
import reference
from support import (
    LOCAL,
    ROOT,
    built,
    counters,
    found,
    index_text,
    need,
    parts,
    peak_mb,
    pipe,
    run,
    search,
    shell,
    write,
)

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR junk words"
PDF = (
    b"%PDF-1.1\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources<</Font<</F"
    b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 39>>stream\nBT /F 12 Tf 9 9 Td (striped zebra) Tj ET\nendstream endobj\n"
    b"trailer<</Root 1 0 R>>\n%%EOF\n"
)
TREE = ["t.txt", "t.md", "a/o.txt", "a/b/w.txt", "a/_tmp/h.txt", "c/o.txt", "_c/o.txt"]


def names(folder):
    return re.findall(r"<(.*?),1>;", index_text(folder).split("\n")[0].replace("<total,1>.", ""))


@pytest.mark.parametrize(
    ("arguments", "expected", "hidden"),
    [
        (["gg/**/*.txt"], "a/b/w.txt a/o.txt c/o.txt t.txt", 2),
        (["gg/*/o.txt"], "a/o.txt c/o.txt", 1),
        (["gg/{a/b,c}/?.txt"], "a/b/w.txt c/o.txt", 0),
        (["gg/[!a-c]*.{md,rst}"], "t.md", 0),
        ([r"gg/\t.md"], "t.md", 0),
        (["gg/a/**"], "b/w.txt o.txt", 1),
        (["gg/a/b", "gg/c/o.txt", "gg/_c"], "a/b/w.txt c/o.txt", 1),
        (["gg", "--include=*.md", "--include=a/b"], "a/b/w.txt t.md", 2),
        (["gg", "--exclude=a/", "--exclude", "t.*"], "c/o.txt", 1),
        (
            ["gg", "--hidden", "--include=[ho].txt", "--exclude=c"],
            "_c/o.txt a/_tmp/h.txt a/o.txt",
            0,
        ),
    ],
)
def test_which_files_are_read(tmp_path, out, arguments, expected, hidden):
    write(tmp_path / "gg", dict.fromkeys(TREE, "cat"))
    LOCAL.launch(*arguments, out, cwd=tmp_path)
    assert names(out) == expected.split() and counters(out)["HIDDEN_FILES"] == hidden


PRIVATE = {"a": "cat", "private/b": "secret", "sub/private/c": "cat"}


@pytest.mark.parametrize(
    ("folder", "typed", "glob"),
    [
        (".", "in", "in/private"),
        (".", "in", "./in/private/"),
        (".", "in", "{}/in/private"),
        (".", "in", "file://{}/in/private/*"),
        (".", "in", "~/in/private"),
        (".", "in", "{}/*/priv?te"),
        (".", "in", "IN/Private"),
        (".", "link", "in/private"),
        (".", "in", "link/private"),
        (".", "in/*", "in/private"),
        (".", "in.zip", "in.zip/private"),
        ("in/sub", "..", "../private"),
    ],
)
def test_exclude_takes_a_path_as_input_does(tmp_path, out, folder, typed, glob):
    shutil.make_archive(tmp_path / "in", "zip", write(tmp_path / "in", PRIVATE))
    (tmp_path / "link").symlink_to("in")
    options = ["--exclude", glob.format(tmp_path), typed]
    where = {"cwd": tmp_path / folder, "env": {"HOME": str(tmp_path)}}
    said = LOCAL.launch(*options, out, **where).stderr
    assert index_text(out) == reference.frequencies({"a": "cat", "sub/private/c": "cat"})
    assert "EXCLUDED_FILES=1" in said and "matched no" not in said
    assert "secret" not in run(ROOT / "mapper.py", *options, **where).stdout


def test_a_glob_for_any_depth_does_not_look_above_input(tmp_path, out):
    write(tmp_path / "private/in", PRIVATE)
    LOCAL.launch("--exclude=**/private/**", "private/in", out, cwd=tmp_path)
    assert names(out) == ["a"]


def test_include_and_convert_take_a_path_too(engine, tmp_path, out):
    write(tmp_path / "in", PRIVATE)
    options = ["--include=in/private", "--convert=in/private/*=sed s/secret/hidden/"]
    assert "matched no" not in engine.launch(*options, "in", out, cwd=tmp_path).stderr
    assert index_text(out) == reference.frequencies({"private/b": "hidden"})


@pytest.mark.parametrize(
    ("glob", "name"),
    [
        ("*.log", "a.log.gz"),
        ("*.log", "A.LOG"),
        ("priv\xe9", "prive\u0301/a"),
        ("prive\u0301", "PRIV\xc9/a"),
        ("priv?", "prive\u0301/a"),
    ],
)
@pytest.mark.parametrize("is_archive", [False, True])
def test_a_glob_matches_a_name_however_it_is_stored(tmp_path, glob, name, is_archive):
    files = {name: gzip.compress(b"red") if name.endswith("gz") else b"red", "other": b"fox"}
    source = write(tmp_path / "in", {"a.tgz": as_tar(files.items())} if is_archive else files)
    for option, term in (("--exclude", "fox"), ("--include", "red")):
        done = pipe(source, option, glob)
        assert re.findall(r"(?m)^\w+", done.stdout) == [term] and "matched no" not in done.stderr


def test_exclude_holds_when_the_shell_leaves_one_input(tmp_path, out):
    source = write(tmp_path / "in", {"secret.key": "red"}) / "secret.key"
    assert "EXCLUDED_FILES=1" in LOCAL.launch("--exclude=*.key", source, out).stderr
    assert index_text(out) == ""


def test_convert_ignores_case(tmp_path):
    index = built(tmp_path, {"B.PDF": PDF}, "--convert=*.pdf=echo zebra")
    assert found(index, "zebra") == ["B.PDF"]


def test_the_summary_names_each_glob_that_matched_nothing(engine, tmp_path, out):
    files = {"a": "cat", "b.zip": as_zip([("inner.log", b"red")]), ".git/x": "hen"}
    globs = ["--exclude=*.log", "--exclude=.git", "--exclude=in/privte", "--convert=*.doc=cat"]
    said = engine.launch(*globs, write(tmp_path / "in", files), out, cwd=tmp_path).stderr
    unmatched = re.findall(r"Note: (.*) matched no file or folder", said)
    assert unmatched == ["--exclude in/privte", "--convert '*.doc'"]


def test_an_excluded_folder_is_not_entered(tmp_path, out):
    source = write(tmp_path / "in", {"a": "cat", "skip/x": "cat"})
    (source / "skip/loop").symlink_to("..")
    assert "--exclude" in LOCAL.refusal(source, out)
    assert "Files:  1 indexed, 1 left out" in LOCAL.launch("--exclude=skip", source, out).stderr


def as_tar(members, mode="w:gz"):
    """A str is a symbolic link's target, and a tuple a hard link's."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as tar:
        for name, content in members:
            info = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                info.size = len(content)
            elif isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
            else:
                info.type, info.linkname = tarfile.LNKTYPE, content[0]
            tar.addfile(info, io.BytesIO(content) if info.size else None)
    return packed.getvalue()


def as_zip(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            if isinstance(content, str):
                name = zipfile.ZipInfo(name)
                name.external_attr = 0o120777 << 16
            archive.writestr(name, content)
    return packed.getvalue()


MEMBERS = [
    ("./b.txt", b"old"),
    ("./docs/a.txt", b"red fox"),
    ("__MACOSX/docs/._a.txt", b"\0\5\26\7"),
    ("link", "docs/a.txt"),
    ("folder", "docs"),
    ("outside", "/etc/passwd"),
    ("../x", b"escaped"),
    ("报告.gz", gzip.compress(b"hen")),
    ("inner.zip", as_zip([("c.txt", b"cat")])),
    ("./b.txt", b"new"),
]
UNPACKED = {"b.txt": "new", "报告.gz": "hen", "inner.zip/c.txt": "cat"}
UNPACKED.update(dict.fromkeys(["docs/a.txt", "link", "folder/a.txt"], "red fox"))


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("name", ["a.tar.gz", "a.zip"])
@pytest.mark.once_on_hadoop
def test_an_archive_is_a_folder(engine, tmp_path, out, name):
    source = write(tmp_path / "in", {name: (as_zip if name == "a.zip" else as_tar)(MEMBERS)})
    said = engine.launch(source / name, out).stderr
    assert index_text(out) == reference.frequencies(UNPACKED)
    assert "Files:  6 indexed, 2 archives opened, 4 left out" in said
    assert all(f"\n  {place}" in said for place in ("__MACOSX", "../x", "outside", "b.txt"))
    assert search(out, "--snippets", "cat").stdout.endswith("\t[cat]\n")
    inside = reference.frequencies({f"{name}/{member}": text for member, text in UNPACKED.items()})
    assert pipe(source).stdout == inside
    assert not list(tmp_path.rglob("x"))


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.tar", "w"),
        ("a.TGZ", "w:gz"),
        ("a.tar.bz2", "w:bz2"),
        ("a.tar.xz", "w:xz"),
        ("a.tbz2", "w:bz2"),
        ("a.txz", "w:xz"),
        ("a.tar.gz", "w"),
        ("a.tar", "w:gz"),
        ("a.tgz", "w:xz"),
    ],
)
def test_each_kind_of_tar(tmp_path, name, mode):
    members = [("d/a.py", b"red"), ("d/b.py", ("d/a.py",)), ("d/c.png", PNG), ("d/_e.py", b"red")]
    index = built(tmp_path, {name: as_tar(members, mode)}, "--include=*.py")
    assert found(index, "red") == [f"{name}/d/a.py", f"{name}/d/b.py"]
    assert search(index, "red", "--snippets").stdout.count("\t[red]\n") == 2
    assert counters(index)["EXCLUDED_FILES"] == counters(index)["HIDDEN_FILES"] == 1


@pytest.mark.parametrize("options", ["-g snap", "-V label", "--format=v7", "--format=pax -S"])
def test_the_names_are_those_that_tar_lists(tmp_path, options):
    long_name = "x" * (20 if "v7" in options else 120)
    files = {"t/a.txt": "red", f"t/{long_name}/b": "fox"}
    shell(f"ln -s a.txt t/link; tar {options} -cf a.tar t", cwd=write(tmp_path, files))
    done = pipe(tmp_path / "a.tar")
    assert (done.stdout, done.stderr) == (reference.frequencies({**files, "t/link": "red"}), "")


def windows_zip(stored, unicode_path=None, checked=None):
    """One member, whose name is these bytes and is not marked as UTF-8."""
    info = zipfile.ZipInfo("X" * len(stored))
    info.create_system = 0
    if unicode_path:
        data = struct.pack("<BI", 1, zlib.crc32(checked or stored)) + unicode_path.encode()
        info.extra = struct.pack("<HH", 0x7075, len(data)) + data
    return as_zip([(info, b"red")]).replace(b"X" * len(stored), stored)


@pytest.mark.parametrize(
    ("packed", "encoding", "name"),
    [
        (windows_zip("résumé".encode()), "cp932", "résumé"),
        (windows_zip("表\\予定表.txt".encode("cp932")), "cp932", "表/予定表.txt"),
        (windows_zip("許功蓋".encode("big5")), "big5", "許功蓋"),
        (windows_zip("予定表.txt".encode("cp932"), "予定表.txt"), "utf-8", "予定表.txt"),
        (windows_zip(b"renamed", "予定表.txt", checked=b"other"), "utf-8", "renamed"),
        (windows_zip("docs\\café.txt".encode("cp437")), "utf-8", "docs/café.txt"),
        (windows_zip("予定表.txt".encode("cp932")), "utf-8", "ù\\ÆΦò\\.txt"),
    ],
)
def test_the_names_in_a_zip_from_windows(tmp_path, packed, encoding, name):
    index = built(tmp_path, {"a.zip": packed}, "--encoding", encoding)
    hit = json.loads(search(index, "red", "--json", "--snippets").stdout)
    assert (hit["doc"], hit["snippet"]) == (f"a.zip/{name}", "red")


def test_two_members_that_get_one_name_are_one_document(tmp_path):
    inner = as_zip([("a", b"red"), ("b", b"red")])
    index = built(tmp_path, {"t.tgz": as_tar([("z.zip", inner), ("z.zip/a", b"red")])})
    expected = {"t.tgz/z.zip/a": "red red", "t.tgz/z.zip/b": "red"}
    assert index_text(index) == reference.frequencies(expected)


TWO = as_tar([("a", b"red"), ("b", b"fox")], "w")
NESTED = b"cat"
for layer in range(10):
    NESTED = as_zip([("a.zip" if layer else "a", NESTED)])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tar", TWO[:1024], "cut off"),
        ("a.tar", TWO[:1030] + b"x" + TWO[1031:], "damaged"),
        ("a.tar.gz", gzip.compress(TWO)[:-20], "damaged"),
        ("a.zip", as_zip([("a", b"red")]).replace(b"PK\3\4", b"PK\3\5"), "cannot be unpacked"),
        ("a.deflate", zlib.compress(b"red fox" * 99)[:-6], "cut off"),
        ("a.zip", NESTED, "packed over 8 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_archive_is_an_error(tmp_path, out, name, content, cause):
    message = LOCAL.refusal("--skip-unreadable", write(tmp_path / "in", {name: content}), out)
    assert message.startswith(f"invindex: {name}") and cause in message


@pytest.mark.slow
def test_what_unpacks_without_end_is_refused(tmp_path, out):
    source, line = write(tmp_path / "in", {}), b" " * (1 << 20)
    with zipfile.ZipFile(source / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive, archive.open(
        "x", "w"
    ) as member:
        member.writelines([line] * 400)
    write(source, {"b.xz": lzma.compress(line * 10) * 5000})
    for name in ("a.zip", "b.xz"):
        assert f"{name}: it unpacks to over 256 MB" in LOCAL.refusal(source / name, out)


def test_xz_and_hadoops_own_deflate(engine, tmp_path, out):
    files = {
        "a.xz": lzma.compress(b"red ") + bytes(4) + lzma.compress(b"fox"),
        "b.deflate": zlib.compress(b"hen " * 9999) * 2,
    }
    engine.launch(write(tmp_path / "in", files), out)
    assert index_text(out) == reference.frequencies(
        {"a.xz": "red fox", "b.deflate": "hen " * 19998}
    )


@pytest.mark.parametrize("preset", [[], ["--preset=frequencies"]])
@pytest.mark.parametrize(
    ("name", "content", "way"),
    [
        ("a.png", PNG + b"junk\n" * 600_000, "--convert '*.png=COMMAND'"),
        ("a.snappy", b"junk", "hadoop fs -text"),
        ("part-00000", b"SEQ\6junk\0", "hadoop fs -text"),
        ("a.pdf.gz", gzip.compress(PDF), "--convert '*.pdf=pdftotext - -'"),
        ("a.xlsx", as_zip([("junk", b"junk")]), "--exclude '*.xlsx'"),
        ("a.zip", as_zip([("junk", b"junk")])[:-30], "--skip-unreadable"),
        ("a.log", b"junk\0\0junk", r"""--convert '*.log=tr "\000" " "'"""),
        ("a.txt", "junk".encode("utf-16-le"), "--encoding utf-16-le"),
        ("a.txt", "junk".encode("utf-16"), "--encoding utf-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_never_indexed(tmp_path, out, preset, name, content, way):
    source = write(tmp_path / "in", {name: content, "text": "cat"})
    message = LOCAL.refusal(*preset, source, out)
    assert message.startswith(f"invindex: {name}: ") and way in message
    said = LOCAL.launch(*preset, "--skip-unreadable", source, out).stderr
    assert index_text(out) == "cat\t<text,1>;<total,1>.\n"
    assert "NOT_TEXT_FILES=1" in said and re.search(rf"\n  {name}[:\n]", said)


@pytest.mark.parametrize(
    ("saved_as", "named"),
    [("utf-8", "cp1252"), ("utf-8", "gb18030"), ("utf-8", "utf-16-le"), ("utf-16-be", "utf-16-le")],
)
def test_a_byte_order_mark_that_contradicts_the_encoding(tmp_path, out, saved_as, named):
    files = {"sub/a.txt": "\ufeffcafé".encode(saved_as), "b.txt": "thé".encode(named)}
    arguments = ["--skip-unreadable", "--encoding", named, write(tmp_path / "in", files), out]
    message = LOCAL.refusal(*arguments)
    assert message.startswith(
        f"invindex: sub/a.txt: it starts with the byte-order mark of {saved_as}"
    )
    LOCAL.launch(*shlex.split(message.partition("else add ")[2]), *arguments)
    assert index_text(out) == reference.frequencies({"sub/a.txt": "café", "b.txt": "thé"})


def test_the_advice_for_a_folder_of_documents_works(engine, tmp_path, out):
    need(shutil.which("pdftotext"), "this needs poppler-utils")
    source = write(
        tmp_path / "in",
        {"a.pdf": PDF, "b.png": PNG, "c.txt": "horse", "d.txt": "hen".encode("utf-16")},
    )
    options = []
    for way in ("--convert", "--exclude", "--convert"):
        options += [
            way,
            shlex.split(
                engine.refusal(*options, source, out)
                .split(way)[1]
                .split(",")[0]
                .split(" (Hadoop")[0]
            )[0],
        ]
    assert "3 indexed, 2 converted, 1 left out" in engine.launch(*options, source, out).stderr
    assert index_text(out) == reference.frequencies(
        {"a.pdf": "striped zebra", "c.txt": "horse", "d.txt": "hen"}
    )
    assert "came from --convert" in search(out, "zebra", "--snippets").stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-program", "cannot be run"),
        ("sh -c 'echo half; echo broken >&2; exit 3'", "status 3 (broken)"),
        ("sh -c 'sleep 99; true'", "not finished after 1 s"),
        ("cat", "must write UTF-8 text"),
    ],
)
@pytest.mark.once_on_hadoop
def test_a_converter_that_does_not_work(engine, tmp_path, out, command, cause):
    source = write(tmp_path / "in", {"sub/a.png": PNG})
    message = engine.refusal("--convert", f"*.png={command}", "--convert-timeout=1", source, out)
    assert message.startswith("invindex: sub/a.png: its converter") and cause in message


def with_field(packed, offset, value):
    """Set a field of the first member of a zip, in its own header and in the directory."""
    changed = bytearray(packed)
    changed[offset] = changed[packed.index(b"PK\1\2") + offset + 2] = value
    return bytes(changed)


LOCKED = as_zip([("a.txt", b"secret"), ("b.txt", b"cat")])


@pytest.mark.parametrize(
    ("files", "name", "cause"),
    [
        ({"z.zip": with_field(LOCKED, 6, 1)}, "z.zip/a.txt", "needs a password"),
        ({"z.zip": with_field(LOCKED, 8, 9)}, "z.zip/a.txt", "method is not supported"),
        ({"a.pdf": PDF[:9], "b.pdf": PDF}, "a.pdf", "pdftotext failed with status 1"),
        (
            {"z.zip": as_zip([("a.pdf.gz", gzip.compress(b"")), ("b", b"x")])},
            "z.zip/a.pdf.gz",
            "pdf",
        ),
    ],
)
@pytest.mark.once_on_hadoop
def test_a_file_that_cannot_be_opened_can_be_skipped(engine, tmp_path, out, files, name, cause):
    need(shutil.which("pdftotext"), "this needs poppler-utils")
    arguments = ["--convert=*.pdf=pdftotext - -", write(tmp_path / "in", files), out]
    message = engine.refusal(*arguments)
    assert message.startswith(f"invindex: {name}: ") and cause in message
    assert "--skip-unreadable" in message
    assert re.search(
        f"\n  {name}: .*{cause}", engine.launch("--skip-unreadable", *arguments).stderr
    )
    assert counters(out)["NOT_TEXT_FILES"] == counters(out)["DOCUMENTS"] == 1


@pytest.mark.parametrize("command", ["no-such-program", "sh -c no-such-program", "sh -c 'kill $$'"])
def test_a_converter_that_is_missing_or_killed_is_never_skipped(tmp_path, out, command):
    options = ["--skip-unreadable", f"--convert=a={command}"]
    assert "its converter" in LOCAL.refusal(*options, write(tmp_path / "in", {"a": "x"}), out)


def test_search_runs_no_program_that_an_index_names(tmp_path):
    index = built(tmp_path, {"a.x": "cat"}, "--convert", f"*.x=tee {tmp_path}/ran")
    (tmp_path / "ran").unlink()
    assert found(index, "cat", "--snippets") == ["a.x"] and not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_pythons_own_library(out):
    library = sysconfig.get_path("stdlib")
    options = ["--hidden", "--include=*.py", "--exclude=site-packages", "--exclude=test"]
    LOCAL.launch(*options, "--skip-unreadable", library, out)
    assert "collections/__init__.py" in found(out, "namedtuple", "--top=0")


@pytest.mark.parametrize("kind", ["tar.xz", "zip"])
@pytest.mark.once_on_hadoop
def test_20news_in_an_archive(engine, corpus, tmp_path, out, kind):
    archive = ROOT.parent / "shared/data/20news.tar.xz"
    if kind == "zip":
        archive = shutil.make_archive(tmp_path / "news", "zip", corpus("20news").parent, "20news")
    unpacked = write(tmp_path / "unpacked", {})
    (unpacked / "20news").symlink_to(corpus("20news"))
    LOCAL.launch("--skip-unreadable", unpacked, tmp_path / "expected")
    launch = ["bash", ROOT / "run_streaming.sh", engine.flag, "--skip-unreadable", archive, out]
    peak, _ = peak_mb(*launch, env=engine.env)
    assert bool(parts(out) == parts(tmp_path / "expected"))
    assert peak < 200 or engine is not LOCAL  # There it is Java's.


def test_the_summary_names_a_deletion_that_matched_nothing(engine, tmp_path, out):
    source = write(tmp_path / "in", {"bob.txt": "fox", "ann.txt": "hen"})
    said = engine.launch("--delete=bob.txt", source, out).stderr
    assert re.search("Note: --delete bob.txt matches nothing.*--exclude", said)
    assert "matches nothing" in pipe(source, "--delete=bob.txt").stderr
    assert "Note" not in engine.launch("--delete=fox", "--overwrite", source, out).stderr


def test_files_that_give_no_text_are_counted(tmp_path, out):
    files = {"scan.pdf": "\f\f", "app.html": "<script>run()</script>", "empty": "", "a": " \nfox"}
    options = ["--convert=*.pdf=cat", "--strip-html"]
    said = LOCAL.launch(*options, write(tmp_path / "in", files), out).stderr
    assert re.search(r"BLANK_FILES=2 .*\n  app.html\n  scan.pdf\n", said)


# This is what `compress` makes of "red fox red fox\n".
COMPRESSED = bytes.fromhex("1f9d9072ca900161e60d1e10010716c4a300")


def test_compression_is_known_by_its_first_bytes(engine, tmp_path, out):
    packed = gzip.compress(b"hen")
    files = {"a.0z": packed, "b": lzma.compress(b"hen"), "c.bz2": packed, "plain.gz": "hen"}
    expected = dict.fromkeys(files, "hen")
    files.update({"ft911_1.z": COMPRESSED, "d.Z": COMPRESSED, "text": "BZh9 is text"})
    expected.update({"ft911_1.z": "red fox " * 2, "d.Z": "red fox " * 2, "text": "BZh9 is text"})
    engine.launch(write(tmp_path / "in", files), out)
    assert index_text(out) == reference.frequencies(expected)


def test_a_large_compressed_file_without_a_suffix_is_not_cut(tmp_path):
    packed = gzip.compress(b"red fox\n" * 400_000, compresslevel=0)
    index = built(tmp_path, {"a": packed}, "-Dmapreduce.job.maps=3")
    assert index_text(index).startswith("fox\t<a,400000>")
