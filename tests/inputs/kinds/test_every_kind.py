"""What holds for each kind of corpus."""

import bz2
import gzip
import sys

import pytest
import reference
import zstandard
from corpus_files import SAMPLES, documents_of
from support import (
    LOCAL,
    ROOT,
    built,
    error_line,
    found,
    index_text,
    parts,
    pipe,
    refusal,
    run,
    search,
    write,
)

PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".zst": zstandard.compress}
PACKAGES = {"wikipedia": "mwparserfromhell", "warc": "warcio", "parquet": "pyarrow"}
kinds = pytest.mark.parametrize("kind", SAMPLES)


def options_of(kind):
    return [f"--input={kind}", *SAMPLES[kind][0]]


@kinds
@pytest.mark.once_on_hadoop
def test_the_index_is_that_of_the_documents(engine, tmp_path, out, kind):
    engine.launch(*options_of(kind), write(tmp_path / "in", {"f": SAMPLES[kind][1]}), out)
    assert index_text(out) == reference.frequencies(documents_of(kind, "f"))


@kinds
@pytest.mark.parametrize("suffix", PACKERS)
def test_in_a_pipe_plain_and_packed(tmp_path, kind, suffix):
    source = write(tmp_path, {f"f{suffix}": PACKERS[suffix](SAMPLES[kind][1]), "empty": b""})
    expected = reference.frequencies(documents_of(kind, f"f{suffix}"))
    assert pipe(source, *options_of(kind)).stdout == expected


@pytest.mark.parametrize("kind", ["trec", "xml", "wikipedia", "mail"])
@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_a_byte_order_mark_and_other_line_ends(tmp_path, kind, line_end):
    saved = b"\xef\xbb\xbf" + SAMPLES[kind][1].replace(b"\n", line_end)
    done = pipe(write(tmp_path, {"f": saved}), *options_of(kind))
    assert done.stdout == reference.frequencies(documents_of(kind, "f"))


@kinds
def test_snippets_from_the_source_and_from_the_store(tmp_path, kind):
    name, text = next(iter(documents_of(kind, "f").items()))
    word = text.split()[-2]
    files = {"f": SAMPLES[kind][1]}
    plain = built(tmp_path / "plain", files, *options_of(kind))
    kept = built(tmp_path / "kept", files, *options_of(kind), "--store")
    (tmp_path / "kept/in/f").unlink()
    assert parts(plain) == parts(kept)
    shown = search(plain, "--snippets", word).stdout
    assert shown.startswith(name) and f"[{word}]" in shown
    assert search(kept, "--snippets", word).stdout == shown


@pytest.mark.parametrize("kind", sorted(SAMPLES.keys() - {"mail"}))
def test_a_file_that_is_cut_off(tmp_path, kind):
    whole = SAMPLES[kind][1]
    message = refusal(tmp_path, {"f": whole[:-9]}, *options_of(kind), "--skip-unreadable")
    assert message.startswith("invindex: f: ") and "cut off" in message
    assert kind == "parquet" or " line " in message or " record 2: " in message


@pytest.mark.parametrize("kind", sorted(SAMPLES.keys() - {"mail"}))
def test_a_file_of_another_kind_is_refused_or_counted(tmp_path, out, kind):
    files = {"f": SAMPLES[kind][1], "README": "About this corpus.\n"}
    message = refusal(tmp_path, files, *options_of(kind))
    assert message.startswith("invindex: README: ") and "--skip-unreadable" in message
    said = LOCAL.launch(*options_of(kind), "--skip-unreadable", tmp_path / "in", out).stderr
    assert "1 indexed, 1 left out" in said
    assert index_text(out) == reference.frequencies(documents_of(kind, "f"))


@kinds
def test_the_default_suggests_the_kind(tmp_path, out, kind):
    source = write(tmp_path / "in", {"f.gz": gzip.compress(SAMPLES[kind][1]), "t": "To: do\n"})
    said = LOCAL.launch(source, out, check=False).stderr
    assert said.count("--input") == 1 and f"--input {kind}" in said


def test_a_run_without_a_term_says_so(tmp_path, out):
    assert "no term was found" in LOCAL.launch(write(tmp_path / "in", {"a": "the ..."}), out).stderr


@kinds
def test_without_the_extra(tmp_path, out, kind):
    launch = [sys.executable, "-S", ROOT / "invindex/__main__.py", "--local", *options_of(kind)]
    done = run(*launch, write(tmp_path / "in", {"f": SAMPLES[kind][1]}), out, check=False)
    if kind in PACKAGES:
        assert error_line(done).endswith(f"-m pip install {PACKAGES[kind]}")
        assert "invindex[corpora]" in done.stderr and "Input:" not in done.stderr
    else:
        assert run(sys.executable, "-S", ROOT / "search.py", out, "doc:*").returncode == 0


@pytest.mark.parametrize("kind", PACKAGES)
@pytest.mark.slow
def test_workers_without_the_packages(engine, tmp_path, out, kind):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare")
    source = write(tmp_path / "in", {"f": SAMPLES[kind][1]})
    arguments = [*options_of(kind), "--python", tmp_path / "bare/bin/python", source, out]
    if kind == "parquet":
        message = engine.refusal(*arguments)
        assert "bare/bin/python -m pip install pyarrow" in message and "--python" in message
    else:
        engine.launch(*arguments)
        assert index_text(out) == reference.frequencies(documents_of(kind, "f"))


@pytest.mark.parametrize("kind", sorted(SAMPLES.keys() - {"parquet"}))
def test_each_python(python, tmp_path, kind):
    options = [*options_of(kind), "--store", "--python", python]
    if kind == "wikipedia" and " 3.8." in run(python, "--version").stdout:
        # Today's mwparserfromhell needs Python 3.9, so such a worker must have its own.
        message = refusal(tmp_path, {"f": SAMPLES[kind][1]}, *options)
        assert f"{python} -m pip install mwparserfromhell" in message
        return
    index = built(tmp_path, {"f": SAMPLES[kind][1]}, *options)
    assert index_text(index) == reference.frequencies(documents_of(kind, "f"))
    done = run(python, ROOT / "search.py", index, "--snippets", "doc:*")
    assert [line.split("\t")[0] for line in done.stdout.splitlines()] == found(index, "doc:*")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["warc", "parquet"])
def test_hadoops_reader_is_not_given_a_binary_file(hadoop, tmp_path, out, kind):
    source = write(tmp_path / "in", {"f": SAMPLES[kind][1]})
    assert "no stand-alone command" in hadoop.refusal("--dry-run", f"--input={kind}", source, out)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--record=a", "--record needs --input xml or trec"),
        ("--input=xml --record=<a>", "name of one tag"),
        ("--input=mail --text-field=a", "need an --input of"),
        ("--input=mail --encoding=utf-16", "--convert"),
        ("--input=calls --field=a", "has no fields"),
        ("--input=xml --field=a/b", "--field name=a/b"),
        ("--input=jsonl --field=doc", "--field name=doc"),
        ("--input=jsonl --field=a --field=A=b", "another field of that name"),
        ("--input=tsv --field=a=0", "its path is empty, 0"),
        ("--field=subject", "a group around the value"),
        ("--delete=a --delete=b", "--delete can be given only once"),
        ("--field=a=(", "not a regular expression"),
        ("--store --mapper=cat", "would not know of --store"),
    ],
)
def test_options_that_cannot_work(tmp_path, options, advice):
    assert advice in refusal(tmp_path, {"f": "a"}, *options.split())
