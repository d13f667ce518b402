import json

import pytest
from serving import serving
from support import built

MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script>&amp;'
RECORDS = [
    *(
        {
            "id": f"d{n:03}",
            "title": f"Pit {n}",
            "year": 2000 - n,
            "text": "coal " * (n + 1) + "mine",
        }
        for n in range(125)
    ),
    {"id": MARKUP, "title": f"t{MARKUP}\u202e", "year": MARKUP, "text": f"trap {MARKUP}\x07"},
    {"id": "مقال", "title": "الفهرس المقلوب", "text": "يبني الفهرس!\nWe build it.\nمی\u200cخواهیم"},
    {"id": "书", "text": "我们建立倒排索引。排队。"},
    {"id": "whale", "text": "The white\nwhale is a whale, and snow is white."},
]


@pytest.fixture(scope="module")
def records():
    return {record["id"]: record for record in RECORDS}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    lines = [*map(json.dumps, RECORDS), "not a record"]
    options = ["--input=jsonl", "--text-field=text", "--field=title", "--field=year", "--store"]
    options += ["--positions", "--reducers=3"]
    return built(tmp_path_factory.mktemp("page"), {"a.jsonl": "\n".join(lines)}, *options)


@pytest.fixture(scope="module")
def served(index):
    with serving(index) as running:
        yield running
