"""The law: with one's own scripts, both engines give the parts of a hand-typed job on the jar.

The hand-typed job has a task for each file, and names Hadoop's classes as a tutorial does.
"""

import random
import sys
from itertools import groupby

import pytest
from support import LOCAL, parts, write

PARTITIONER = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"
COMPARATOR = "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
BY_FIELDS = "mapreduce.partition.keypartitioner.options"
IN_ORDER = "mapreduce.partition.keycomparator.options"
MAP_FIELDS = "stream.num.map.output.key.fields"
REDUCE_FIELDS = "stream.num.reduce.output.key.fields"

WORDS = [b"a", b"a\x01", b"ab", b"B", b"a b", b"\x1f", b"\x1fn", b"\xc3\xa9", b"\xf0\x9f\x98\x80"]
WORDS += [b"\xff", b"\xed\xa0\x80z", b"\xe6\x97", b"x\\y", b"~"]
NUMBERS = [b"-10", b"-9", b"-1.5", b"-1.25", b"-.5", b"0", b".5", b"0.75", b"007", b"7", b"7x"]
NUMBERS += [b"9", b"10", b"1.5", b"1.25e3", b"1e3", b"+5", b" 5", b"abc", b"N/A", b"\xc3\xa9"]
EQUAL_NUMBERS = [b"0", b"-0", b"0.0", b"-0.0", b"5", b"5.0", b"5.", b"1.5", b"1.50", b"-2", b"-02"]


def random_files(columns, separator):
    generator = random.Random(20)
    files = {"empty": b""}
    for number in range(4):
        rows = [[generator.choice(column) for column in columns] for _ in range(100 + 20 * number)]
        lines = [separator.join([*row, b"v%d" % generator.randrange(3)]) for row in rows]
        files[f"{number}.txt"] = b"\n".join(lines)
    return files


def by_hand(hadoop, folder, source, scripts, properties, reducers):
    generic = [f"-D{key}={value}" for key, value in properties.items()]
    streaming = [word for role, command in scripts.items() for word in (f"-{role}", command)]
    if any("keycomparator" in key or "key.comparator" in key for key in properties):
        generic.insert(0, f"-Dmapreduce.job.output.key.comparator.class={COMPARATOR}")
    if any("partitioner" in key or key.endswith("partition") for key in properties):
        streaming += ["-partitioner", PARTITIONER]
    paths = ["-input", source, "-output", folder / "by-hand", "-numReduceTasks", reducers]
    hadoop.run("hadoop", "jar", hadoop.jar, *generic, *paths, *streaming, cwd=folder)
    return parts(folder / "by-hand")


def assert_law(hadoop, folder, files, scripts, properties, reducers, comparable=lambda part: part):
    """Return what the two engines said."""
    source = write(folder / "in", files)
    expected = by_hand(hadoop, folder, source, scripts, properties, reducers)
    assert any(expected.values())
    options = [f"-D{key}={value}" for key, value in properties.items()]
    options += [f"--{role}={command}" for role, command in scripts.items()]
    said = []
    for engine in (LOCAL, hadoop):
        out = folder / engine.flag.strip("-")
        said.append(engine.launch(*options, f"--reducers={reducers}", source, out).stderr)
        got = {name: comparable(part) for name, part in parts(out).items()}
        assert got == {name: comparable(part) for name, part in expected.items()}, engine.flag
    return said


def with_values_sorted(part):
    """Hadoop gives the values of a key in any order. Here a value is the line's last two bytes."""
    runs = groupby(part.split(b"\n"), lambda line: line.rstrip(b"\t")[:-2])
    return [sorted(lines) for _, lines in runs]


TWO = {MAP_FIELDS: 2}
DOTS = {"stream.map.output.field.separator": ":", "map.output.key.field.separator": ":"}
QUICK = {
    "secondary sort": ([WORDS, NUMBERS], {**TWO, BY_FIELDS: "-k1,1", IN_ORDER: "-k1,1 -k2,2nr"}),
}
CASES = {
    "no property": ([WORDS], {}),
    "two key fields": ([WORDS, [*WORDS, b""]], TWO),
    "numbers": ([NUMBERS], {IN_ORDER: "-n"}),
    "reversed text": ([[*WORDS, b""]], {IN_ORDER: "-r", BY_FIELDS: "-n"}),
    "equal numbers": ([EQUAL_NUMBERS, WORDS], {**TWO, IN_ORDER: "-k1,1n -k2,2r -k 1,1"}),
    "empty fields": ([[*NUMBERS, b""], [*WORDS, b""]], {**TWO, IN_ORDER: "-k1,1 -k2 -nr -k1r"}),
    "bytes of fields": ([WORDS, NUMBERS], {**TWO, BY_FIELDS: "-k2.2,2.3 -k1.1,1.1"}),
    "no options": ([WORDS, WORDS], {**TWO, "mapred.partitioner.class": PARTITIONER}),
    "old names and another separator": (
        [WORDS, WORDS, NUMBERS],
        {
            **DOTS,
            MAP_FIELDS: 3,
            "num.key.fields.for.partition": 2,
            "mapred.text.key.comparator.options": "-k3,3n -k1,2r",
            "stream.reduce.input.field.separator": "=>",
            "stream.reduce.output.field.separator": ":",
        },
    ),
}
ALL_CASES = [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in CASES)]


@pytest.mark.parametrize("case", ALL_CASES)
def test_the_same_keys_in_the_same_parts_and_order(hadoop, tmp_path, case):
    columns, properties = {**QUICK, **CASES}[case]
    separator = properties.get("stream.map.output.field.separator", "\t").encode()
    files = random_files(columns, separator)
    scripts = {"mapper": "cat", "reducer": "cat"}
    assert_law(hadoop, tmp_path, files, scripts, properties, 3, with_values_sorted)


def python(folder, name, code):
    start = "import itertools, os, sys\nlines = sys.stdin.buffer\nwrite = sys.stdout.buffer.write\n"
    return f"{sys.executable} {write(folder, {name: start + code}) / name}"


# This counts the lines of each key, which shows on which lines it ran.
COUNTING = r"""
for key, group in itertools.groupby(lines, lambda line: line.rpartition(b"\t")[0]):
    write(b"%s\t%02d\n" % (key, len(list(group))))
"""


@pytest.mark.slow
def test_a_secondary_sort_with_a_combiner(hadoop, tmp_path):
    columns, properties = QUICK["secondary sort"]
    scripts = {"mapper": "cat", "combiner": python(tmp_path, "c.py", COUNTING), "reducer": "cat"}
    files = random_files(columns, b"\t")
    properties = {**properties, REDUCE_FIELDS: 2}
    said = assert_law(hadoop, tmp_path, files, scripts, properties, 3, with_values_sorted)
    assert "Note" not in "".join(said)


@pytest.mark.slow
def test_a_combiner_with_one_key_field_undoes_a_secondary_sort(hadoop, tmp_path):
    files = {"a": "k\t1\tx\nk\t3\tx\n", "b": "k\t2\tx\nk\t4\tx\nl\t1\tx\n"}
    scripts = {"mapper": "cat", "combiner": "cat", "reducer": "cut -f2"}

    def by_file(part):
        return sorted(part[at : at + 6] for at in range(0, len(part), 6))

    said = assert_law(hadoop, tmp_path, files, scripts, TWO, 1, by_file)
    assert by_file(parts(tmp_path / "local")["part-00000"])[1:] == [b"1\t\n3\t\n", b"2\t\n4\t\n"]
    assert f"add -D {REDUCE_FIELDS}=2" in said[0]


# Many courses teach this job. Its combiner moves the file's name from the key into the value.
NAMING = r"""
name = os.path.basename(os.environ["mapreduce_map_input_file"]).encode()
for line in lines:
    for word in line.split():
        write(b"%s:%s\t1\n" % (word, name))
"""
REKEYING = r"""
for key, group in itertools.groupby(lines, lambda line: line.partition(b"\t")[0]):
    word, name = key.split(b":")
    write(b"%s\t%s=%d\n" % (word, name, len(list(group))))
"""
JOINING = r"""
for word, group in itertools.groupby(map(bytes.split, lines), lambda fields: fields[0]):
    write(b"%s\t%s\n" % (word, b",".join(sorted(fields[1] for fields in group))))
"""


@pytest.mark.parametrize("reducers", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_a_combiner_that_changes_its_keys(hadoop, tmp_path, reducers):
    # "mp3:a" sorts before "mp:a", so the combiner writes "mp3" before "mp".
    files = {"a": "mp mp3 red red fox", "b": "mp mp2 red hen", "c": "red fox mp"}
    codes = {"mapper": NAMING, "combiner": REKEYING, "reducer": JOINING}
    scripts = {role: python(tmp_path, f"{role}.py", code) for role, code in codes.items()}
    local, on_hadoop = assert_law(hadoop, tmp_path, files, scripts, {}, reducers)
    if reducers == 1:
        assert "UNSORTED_LINES=2" in local and "UNSORTED_LINES=2" in on_hadoop
    assert ("MOVED_KEYS=" in local) == (reducers > 1)
    assert ("with a task for each file" in on_hadoop) == (reducers > 1)


@pytest.mark.slow
def test_the_values_of_one_file_stay_side_by_side(hadoop, tmp_path):
    files = {name: f"k\t{name}\n" * 50 + f"l\t{name}\n" for name in "abcde"}
    scripts = {"mapper": "cat", "reducer": "uniq -c"}
    assert_law(hadoop, tmp_path, files, scripts, {}, 1, lambda part: sorted(part.splitlines()))
    assert parts(tmp_path / "local")["part-00000"].count(b"\n") == 10


@pytest.mark.slow
def test_odd_lines_and_reducers_without_input(hadoop, tmp_path):
    mapper = python(tmp_path, "m.py", r'lines.read(); write(b"a\rb\t1\r\n\nc\t\t\n\0\xff")')
    reducer = python(tmp_path, "r.py", r'write(b"head\r" + lines.read() + b"\n\tfoot")')
    assert_law(hadoop, tmp_path, {"a": "x"}, {"mapper": mapper, "reducer": reducer}, {}, 7)
    assert b"" in parts(tmp_path / "local").values()


@pytest.mark.slow
def test_a_map_only_job(hadoop, tmp_path):
    files = {"small": "z\na:b:c\n", "large": "y\tv\n" * 9, "empty": "", "middle": "x:1\n" * 4}
    code = 'write(os.environb[b"mapreduce_task_partition"] + b"\\n" + lines.read())'
    scripts = {"mapper": python(tmp_path, "m.py", code)}
    assert_law(hadoop, tmp_path, files, scripts, {"stream.map.output.field.separator": ":"}, 0)
    assert len(parts(tmp_path / "local")) == 4


@pytest.mark.slow
def test_what_only_hadoop_knows_is_left_to_it(hadoop, tmp_path, out):
    source = write(tmp_path / "in", {"a": "b\t2\nb\t1\nb\t1", "b": "a\nb\t1"})
    kinds = ["stream.map.output", "stream.reduce.input", "stream.reduce.output"]
    options = [f"-D{kind}=keyonlytext" for kind in kinds]
    options += ["--mapper=cat", "--combiner=uniq", "--reducer=cat", source, out]
    assert "stream.map.output=keyonlytext needs Hadoop" in LOCAL.refusal(*options)
    hadoop.launch(*options)
    assert parts(out) == {"part-00000": b"a\nb\t1\nb\t1\nb\t2\n"}
