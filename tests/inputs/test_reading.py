"""From a file to its text: walking, unpacking and decoding."""

import bz2
import gzip
import lzma
import os
import zlib

import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from support import error_line, pipe, run, shell, write

from invindex import InputError
from invindex.inputs.bytes.compression import unpack
from invindex.inputs.bytes.streams import BLOCK

CLEAN = "red fox\nblue café\n"


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a", b"\xef\xbb\xbf" + CLEAN.encode(), "utf-8"),
        ("a", CLEAN.replace("\n", "\r\n").encode(), "utf-8"),
        ("a", CLEAN.replace("\n", "\r").encode(), "utf-8"),
        ("a.gz", gzip.compress(b"red fox\n") + gzip.compress("blue café".encode()), "utf-8"),
        ("a.BZ2", bz2.compress(CLEAN.encode()), "utf-8"),
        ("a", CLEAN.encode("utf-16"), "utf-16"),
        ("a", ("\ufeff" + CLEAN).encode("utf-16-be"), "utf-16-be"),
        ("a", CLEAN.encode("cp1252"), "cp1252"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content, encoding):
    write(tmp_path, {name: content, "empty": ""})
    done = pipe(tmp_path, "--input=lines", "--tokens=whitespace", "--encoding", encoding)
    assert done.stdout == reference.frequencies({f"{name}:1": "red fox", f"{name}:2": "blue café"})


@pytest.mark.parametrize("bad", [b"caf\xe9s", b"caf\0s"])
@pytest.mark.parametrize("options", [[], ["--token-pattern=[a-z]+"], ["--tokens=alnum"]])
def test_unreadable_bytes(tmp_path, bad, options):
    write(tmp_path, {"x.txt": b"red" + b" " * 8192 + b"\n" + bad + b",fox " + bad})
    message = error_line(pipe(tmp_path, *options, check=False))
    assert all(part in message for part in ("x.txt", "line 2", "--encoding", "--skip-unreadable"))
    done = pipe(tmp_path, "--skip-unreadable", *options)
    assert done.stdout == reference.frequencies({"x.txt": "red fox"})
    assert "UNREADABLE_WORDS=2" in done.stderr


def test_a_java_preset_reads_a_bad_byte_as_a_space(tmp_path):
    done = pipe(write(tmp_path, {"x": b"red\xe9fox"}), "--preset=frequencies")
    assert done.stdout == reference.frequencies({"x": "red fox"})
    assert "UNREADABLE_BYTES=1" in done.stderr


@pytest.mark.parametrize("content", [b"\x1f\x8b not gzip", gzip.compress(b"red fox" * 99)[:-12]])
def test_a_broken_archive_is_named(tmp_path, content):
    assert "x.gz: " in error_line(pipe(write(tmp_path, {"x.gz": content}), check=False))


@pytest.mark.parametrize("options", [[], ["--skip-unreadable"]])
@pytest.mark.parametrize(("name", "pack"), [("a.bz2", bz2.compress), ("a.xz", lzma.compress)])
def test_a_damaged_second_stream_is_an_error(tmp_path, name, pack, options):
    streams = [bytearray(pack(word * 50)) for word in (b"red ", b"fox ", b"hen ")]
    assert "hen\t" in pipe(write(tmp_path, {name: b"".join(streams)}), *options).stdout
    for at in (1, len(streams[1]) // 2):
        damaged = streams[1][:]
        damaged[at] ^= 1
        write(tmp_path, {name: bytes(streams[0] + damaged + streams[2])})
        assert f"{name}: " in error_line(pipe(tmp_path, *options, check=False))


def test_a_fifo_in_a_folder_is_refused_and_a_deep_folder_is_read(tmp_path):
    os.mkfifo(write(tmp_path / "fifo", {}) / "x")
    assert "not a regular file" in error_line(pipe(tmp_path / "fifo", check=False))
    deep = "d/" * 1100
    shell(f"mkdir -p {deep} && echo cat >{deep}x", cwd=tmp_path)
    try:
        assert pipe(tmp_path / "d").stdout == f"cat\t<{deep[2:]}x,1>;<total,1>.\n"
    finally:
        run("rm", "-r", tmp_path / "d")  # It is too deep for pytest to remove.


PACKERS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".deflate": zlib.compress,
}


@given(
    st.sampled_from(list(PACKERS)),
    st.lists(st.sampled_from([0, 1, BLOCK - 1, BLOCK, 3 * BLOCK]), min_size=1, max_size=3),
    st.sampled_from([1, 7, BLOCK]),
)
def test_streams_unpack_wherever_their_blocks_end(suffix, sizes, block):
    texts = [b"%d" % number * size for number, size in enumerate(sizes)]
    packed = b"".join(map(PACKERS[suffix], texts))

    def unpacked(data):
        return b"".join(
            unpack((data[at : at + block] for at in range(0, len(data), block)), f"a{suffix}")
        )

    assert unpacked(packed) == unpacked(packed + bytes(8)) == b"".join(texts)
    with pytest.raises(InputError, match="cut off"):
        unpacked(packed[:-1])
