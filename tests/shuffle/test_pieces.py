"""The parts of the shuffle that only large or oddly cut data reach."""

from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from invindex.shuffle import bundles, keys, sorter
from invindex.shuffle.properties import Shuffle

TEXTS = st.lists(st.sampled_from([b"a", b"n", b"e", b"\r", b"\n", b"\t", b"\x1f"])).map(b"".join)


@given(st.lists(TEXTS))
def test_lines_do_not_depend_on_where_blocks_end(blocks):
    found = [line for some in keys.lines_of(blocks) for line in some]
    assert found == b"".join(blocks).splitlines()


@given(TEXTS)
def test_any_text_can_be_packed_into_a_line(text):
    assert b"\n" not in bundles.packed(text)
    assert bundles.unpacked(bundles.packed(text)) == text


def test_runs_on_disk_are_merged(monkeypatch):
    monkeypatch.setattr(sorter, "MEMORY_BUDGET", 50_000)
    monkeypatch.setattr(sorter, "BATCH", 1000)
    pairs = [
        (b"%d" % (number**2 % 997 % (number % 7 * 50 + 1)), b"%d" % number)
        for number in range(20_000)
    ]
    expected = defaultdict(list)
    for key, value in pairs:
        expected[key].append(value)
    batches = [pairs[at : at + 100] for at in range(0, len(pairs), 100)]
    groups = list(sorter.sorted_groups(batches, lambda key: (int(key),)))
    assert len(groups) > 10 * len(expected)
    found = [(key, value) for _, key, values in groups for value in values]
    assert found == [(key, value) for key in sorted(expected, key=int) for value in expected[key]]


def test_a_key_with_more_than_one_bundle_keeps_every_line(monkeypatch):
    monkeypatch.setattr(bundles, "LARGEST_BUNDLE", 100)
    monkeypatch.setattr(bundles, "MIXED_AT_ONCE", 1)
    monkeypatch.setattr(sorter, "MEMORY_BUDGET", 5000)
    written = [b"%s\t%d\n" % (key, number) for number in range(500) for key in (b"l", b"k")]
    made = [bundle[1:] for bundle in bundles.Bundler(Shuffle(), 1).bundles(written, None)]
    read = bundles.unpacked(b"".join(bundles.merged([made], Shuffle()))).splitlines(True)
    assert len(made) > 10 and sorted(read) == sorted(written)
    assert [line[:1] for line in read] == [b"k"] * 500 + [b"l"] * 500
