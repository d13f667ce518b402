"""The classic jobs against outputs that others made, in the pipe, in local mode and on Hadoop."""

import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import LOCAL, index_text, parts, pipe, write

from invindex.analysis.porter import stem

# The corpus, the preset, and the expected file or SHA-256.
EXPECTED = [
    ("news3/input", "totals", "totals.txt"),
    ("shakespeare/input", "frequencies", "frequencies.txt"),
    ("shakespeare/input", "doclist", "doclist.txt"),
    ("shakespeare/input", "stems", "stems.txt"),
    ("books", "frequencies", "4a563b7d436dc2c065529922069068da23b9b269f363f299c305309fa65dfb41"),
    ("20news", "stems", "98725bd7f2a8984fa60615ab2c82ee65f877c47539caa152dd88dbd5815b3af1"),
]


SMALL = {
    "a.txt": "The miners' mining, the Mine.\nR2 café",
    "b.txt": "the mine is generously national",
}
SMALL_EXPECTED = {
    "frequencies": "caf\t<a.txt,1>;<total,1>.\ngenerously\t<b.txt,1>;<total,1>.\n"
    "mine\t<a.txt,1>;<b.txt,1>;<total,2>.\nminers\t<a.txt,1>;<total,1>.\n"
    "mining\t<a.txt,1>;<total,1>.\nnational\t<b.txt,1>;<total,1>.\nr2\t<a.txt,1>;<total,1>.\n",
    "totals": "Mine\t1-a.txt:1\nR\t1-a.txt:1\nThe\t1-a.txt:1\ncaf\t1-a.txt:1\n"
    "generously\t1-b.txt:1\nis\t1-b.txt:1\nmine\t1-b.txt:1\nminers\t1-a.txt:1\n"
    "mining\t1-a.txt:1\nnational\t1-b.txt:1\nthe\t2-a.txt:1-b.txt:1\n",
    "doclist": "Mine.\ta.txt,\nR2\ta.txt,\nThe\ta.txt,\ncafé\ta.txt,\ngenerously\tb.txt,\n"
    "is\tb.txt,\nmine\tb.txt,\nminers'\ta.txt,\nmining,\ta.txt,\nnational\tb.txt,\n"
    "the\ta.txt,b.txt,\n",
    "stems": "café a.txt\t1\ngener b.txt\t1\nmine a.txt\t2\nmine b.txt\t1\nminer a.txt\t1\n"
    "nation b.txt\t1\nr a.txt\t1\n",
}
# The examples of Porter's paper, taken through all of its steps.
STEMS = """
caresses caress  ponies poni  ties ti  caress caress  cats cat  feed feed  agreed agre
plastered plaster  bled bled  motoring motor  sing sing  conflated conflat  troubled troubl
sized size  hopping hop  tanned tan  falling fall  hissing hiss  fizzed fizz  failing fail
filing file  happy happi  sky sky  relational relat  conditional condit  rational ration
valency valenc  hesitancy hesit  digitizer digit  conformably conform  radically radic
differently differ  vilely vile  analogously analog  vietnamization vietnam  predication predic
operator oper  feudalism feudal  decisiveness decis  hopefulness hope  callousness callous
formality formal  sensitivity sensit  sensibility sensibl  triplicate triplic  formative form
formalize formal  electricity electr  electrical electr  hopeful hope  goodness good
revival reviv  allowance allow  inference infer  airliner airlin  gyroscopic gyroscop
adjustable adjust  defensible defens  irritant irrit  replacement replac  adjustment adjust
dependent depend  adoption adopt  homologous homolog  communism commun  activate activ
angularity angular  effective effect  bowdlerize bowdler  probate probat  rate rate  cease ceas
controlling control  roll roll  generalizations gener  oscillators oscil
"""


@pytest.mark.parametrize("preset", SMALL_EXPECTED)
@pytest.mark.once_on_hadoop
def test_presets_on_two_small_files(engine, tmp_path, out, preset):
    source, options = write(tmp_path / "in", SMALL), [f"--preset={preset}"]
    engine.launch(*options, source, out)
    assert (
        index_text(out) == pipe(source, *options, reducer=options).stdout == SMALL_EXPECTED[preset]
    )


def test_doclist_repeats_a_name_for_each_occurrence(tmp_path):
    source = write(tmp_path, {"a": "x x", "b": "x"})
    assert pipe(source, reducer=["--layout=doclist"]).stdout == "x\ta,a,b,\n"


def test_the_examples_of_porters_paper():
    assert list(map(stem, STEMS.split()[::2])) == STEMS.split()[1::2]


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize("way", ["pipe", "local", "hadoop", "hadoop2"])
@pytest.mark.parametrize(("name", "preset", "expected"), EXPECTED, ids=lambda value: value[:17])
def test_presets_equal_their_originals(request, corpus, out, way, name, preset, expected):
    archive = corpus(name.split("/")[0])
    source = archive.parent / name
    options = [f"--preset={preset}"]
    if preset == "frequencies":
        options.append(f"--stopwords={corpus('shakespeare')}/stop_words_eng.txt")
    if way == "pipe":
        text = pipe(source, *options, reducer=options[:1]).stdout
    else:
        (LOCAL if way == "local" else request.getfixturevalue(way)).launch(*options, source, out)
        assert list(parts(out)) == ["part-r-00000" if preset == "frequencies" else "part-00000"]
        text = index_text(out)
    if expected.endswith(".txt"):
        expected = digest((archive / expected).read_bytes().decode())
    assert digest(text) == expected


def test_porters_own_word_list(corpus):
    words, stems = (
        (corpus("porter") / name).read_text().split() for name in ("voc.txt", "output.txt")
    )
    assert len(words) == 23_531
    assert list(map(stem, words)) == stems


@given(st.text("aeyslbtingdé"))
def test_any_word_has_a_stem_no_longer_than_itself(word):
    assert bool(word) <= len(stem(word)) <= len(word)


def test_chinese_gives_the_same_terms_in_any_encoding(engine, corpus, tmp_path):
    novel = corpus("chinese") / "gb18030" / "三国演义.txt"
    text = novel.read_bytes().decode("gb18030")
    for encoding in ("utf-8", "gb18030", "utf-16"):
        source = tmp_path / f"{encoding}.in" / novel.name
        source.parent.mkdir()
        source.write_bytes(text.encode(encoding))
        engine.launch(f"--encoding={encoding}", source, tmp_path / encoding)
    assert parts(tmp_path / "utf-8") == parts(tmp_path / "gb18030") == parts(tmp_path / "utf-16")
    count = text.count("玄德")
    assert f"\n玄德\t<三国演义.txt,{count}>;<total,{count}>.\n" in index_text(tmp_path / "utf-16")
