"""--strip-html gives the text that a browser shows, on every Python and in linear time."""

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, built, found, run, shell, write

from invindex.inputs.markup.html import strip_html

PAGES = {
    "<ruby>図<rp>(</rp><rt>と</rt><rp>)</rp>書<rt>しょ</ruby>館": "図書館 としょ",
    "<title><![CDATA[Coal]]></title><d><![CDATA[<p>x<y]]></d>": "coal x y",
    "<iframe src=x><p>no</iframe>red<noscript><img><p>no</NOSCRIPT >fox": "red fox",
    "<div hidden><div>no</div>no</div>red<input hidden>fox": "red fox",
    "<p hidden>no<b>no<p>red<ul><li HIDDEN=''>no<ul><li>no</ul><li>fox</ul>": "red fox",
    "<table><tr hidden><td><p>no<td>no<tr><td>red</table>": "red",
    "<p class='x hidden' aria-hidden=true>red<p hidden=until-found>fox": "red fox",
    "<body hidden>r<span hidden>no</span>ed": "red",
    "<template><template></template>no</template>red": "red",
    "<a title='x > no' href=/y/ alt=it's>red</a> <script src='x'/>fox": "red fox",
    "<script>if (a<b) x = '</p><!--'</script>red<!-->fox<!-- no --!> hen": "redfox hen",
    "<textarea><b>red&amp;</b></textarea>": "b red b",
    "<?xml no?><!DOCTYPE no><![if no]>red</ no>": "red",
    "for (i=0; i<n; i++) sum": "i 0 i n i sum",
    "<title>vector<int></title>x": "vector int x",
    "<title>open<p>red": "open red",
    "Alice <alice@example.org> <http://x.org/a>": "Alice alice example org http x org a",
    "red <!-- no": "red",
    "caf&eacute &#" + "0" * 5000 + "120; &#" + "9" * 5000 + "; &#x" + "f" * 5000 + ";": "café x",
}


def test_what_a_browser_shows(tmp_path, python):
    source = write(tmp_path, {f"{number:02}": page for number, page in enumerate(PAGES)})
    records = run(python, ROOT / "mapper.py", "--strip-html", source).stdout
    shown = {f"{number:02}": text for number, text in enumerate(PAGES.values())}
    assert shell("./reducer.py", stdin=records.encode()).stdout == reference.frequencies(shown)


def test_a_word_under_its_reading_is_found(tmp_path):
    page = "<ruby>図<rt>と</rt></ruby><ruby>書<rt>しょ</rt></ruby>館"
    index = built(tmp_path, {"a": page}, "--strip-html", "--positions")
    assert found(index, "図書館") == found(index, "しょ") == ["a"]


FRAGMENTS = [*"<>/=\"' &;#!-x1\n", "<p", "</p", "<!--", "-->", "<![CDATA[", "]]>", "amp", "hidden"]
FRAGMENTS += ["<script>", "</script>", "<ruby>", "<rt>"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join), st.integers(1, 6))
def test_where_blocks_end_changes_no_text(page, size):
    blocks = [page[at : at + size] for at in range(0, len(page), size)]
    assert "".join(strip_html(blocks)) == "".join(strip_html([page]))


@pytest.mark.parametrize(
    "piece",
    [
        "for (i=0; i<n; i++) sum += v[i];\n",
        "<!--",
        "<![CDATA[",
        "<a b='>' ",
        "<!",
        "&a",
        "<script ",
        "<title>",
    ],
)
def test_markup_that_never_ends_is_read_once(tmp_path, piece):
    """Reading the rest anew for each piece would take hours."""
    write(tmp_path, {"a": "red " + piece * 300_000})
    assert "red\ta 1\n" in run(ROOT / "mapper.py", "--strip-html", tmp_path / "a").stdout
