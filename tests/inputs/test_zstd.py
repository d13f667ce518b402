"""Files that are packed with Zstandard."""

import io
import sys
import tarfile
from random import Random

import pytest
import reference
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from support import LOCAL, ROOT, error_line, index_text, peak_mb, run, write

from invindex.errors import InputError
from invindex.inputs.bytes.compression import unpack

SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18\x02\0\0\0ab"  # pzstd writes one before each frame.
frames = st.sampled_from([b"", b"fox", b"hen " * 16384, Random(1).randbytes(40_000)])


@given(st.lists(frames, min_size=1, max_size=4), st.integers(1, 70_000), st.booleans())
def test_any_frames_in_any_blocks(texts, size, has_skippable):
    packed = b"".join(SKIPPABLE_FRAME * has_skippable + zstandard.compress(one) for one in texts)
    blocks = [packed[at : at + size] for at in range(0, len(packed), size)]
    assert b"".join(unpack(blocks, "a.zst")) == b"".join(texts)
    with pytest.raises(InputError, match=f"cut off at byte {len(packed) - 1:,}"):
        list(unpack([packed[:-1]], "a.zst"))


def test_files_and_tars(engine, tmp_path, out):
    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as archive:
        archive.add(write(tmp_path, {"b": "blue hen"}) / "b", "b")
    long_window = zstandard.ZstdCompressionParameters(window_log=31)
    packer = zstandard.ZstdCompressor(compression_params=long_window).compressobj()
    files = {"a.zst": packer.compress(b"red fox") + packer.flush()}
    files["t.tar.zst"] = zstandard.compress(tar.getvalue())
    engine.launch(write(tmp_path / "in", files), out)
    assert index_text(out) == reference.frequencies({"a.zst": "red fox", "t.tar.zst/b": "blue hen"})


def test_a_file_that_unpacks_without_end_is_refused_in_little_memory(tmp_path, out):
    source = write(tmp_path / "in", {"a.zst": zstandard.compress(b" " * 10**8) * 200})
    peak, done = peak_mb("bash", ROOT / "run_streaming.sh", "--local", source, out, check=False)
    assert "a.zst: it unpacks to over" in error_line(done) and peak < 100


def test_without_the_package(tmp_path, out):
    source = write(tmp_path / "in", {"a.zst": zstandard.compress(b"fox")})
    launch = [sys.executable, "-S", ROOT / "invindex/__main__.py", "--local", source, out]
    assert "-m pip install zstandard" in error_line(run(*launch, check=False))
    assert not out.exists()
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare")
    message = LOCAL.refusal("--python", tmp_path / "bare/bin/python", source, out)
    assert "bare/bin/python -m pip install zstandard" in message and "--python" in message
    run(*launch, "--python", sys.executable)
    assert index_text(out) == reference.frequencies({"a.zst": "fox"})
