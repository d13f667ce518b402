"""The guards, the limits, many clients, and how the server starts and ends."""

import json
import shutil
import signal
import socket
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from serving import serving
from support import LOCAL, ROOT, built, error_line, need, search, wait_for, write

from invindex.page.addresses import JSON, PageRequest
from invindex.page.site import Site

VIEWS = ["", "?q=coal", "search?q=coal", "document?name=whale", "term?term=coal"]


def raw(served, request):
    with socket.create_connection(("127.0.0.1", served.port)) as connection:
        connection.sendall(request)
        return connection.makefile("rb").read().decode()


def test_it_listens_on_loopback_only(served):
    table = Path("/proc/net/tcp")
    need(table.exists(), "this needs Linux")
    rows = [line.split() for line in table.read_text().splitlines()]
    listening = [
        row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{served.port:04X}")
    ]
    assert [address[:8] for address in listening] == ["0100007F"]


def test_a_request_needs_the_token(served, index):
    token = served.folder.strip("/")
    assert len(token) == 32
    with serving(index) as other:
        wrong = ["/", other.folder, f"/{token[:-1]}/", f"/{token}0/", f"/x/{token}/", "/%C3%A9/"]
    for view in VIEWS:
        page = served.request(served.folder + view)
        assert page.status == 200 and token not in page.body and "Set-Cookie" not in page.headers
        for folder in wrong:
            page = served.request(folder + view)
            assert page.status == 403 and "coal" not in page.body and token not in page.body


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ["localhost:9", "LOCALHOST", "127.0.0.1:8000", "[::1]:8000"]),
        *((host, 403) for host in ["example.org", "localhost.example.org", "127.0.0.1.example:1"]),
        ("", 403),
    ],
)
def test_the_host_must_be_loopback_on_any_port(served, host, status):
    assert served.request(served.folder, {"Host": host}).status == status


def test_an_address_with_one_slash_more_or_less(served):
    page = served.request(served.folder.rstrip("/") + "?q=coal")
    assert (page.status, page.headers["Location"]) == (302, f"{served.folder}?q=coal")
    assert served.request(f"{served.folder}/search?q=snow").json()[0]["doc"] == "whale"


def test_it_serves_no_file(served, index):
    source = str(index.parent / "in/a.jsonl")
    for path in ["part-00000", ".invindex/index.json", "../README.md", "%2e%2e/search.py", source]:
        assert served.request(served.folder + path).status == 404
        assert served.get("document", name=path).said() == [f"no document is named '{path}'"]
    assert served.request(served.folder, method="POST").status == 501


def test_every_answer_has_its_guards(served):
    for target in ["/", *(served.folder + view for view in [*VIEWS, "none", "?q=("])]:
        headers = served.request(target).headers
        assert headers["Content-Security-Policy"].startswith(
            "default-src 'none'; style-src 'sha256"
        )
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("no-referrer", "no-store")


@pytest.mark.parametrize("view", ["", "search"])
def test_the_limits(served, view):
    assert served.get(view, q="coal " * 200, top=1000).status == 200
    page = served.get(view, q="coal " * 200 + "x")
    assert page.status == 400 and "the limit here is 1,000" in page.body
    for top in ["1001", "0", "-1", "ten", "9" * 5000]:
        page = served.get(view, q="coal", top=top)
        assert page.status == 400 and "top is a number from 1 to 1,000" in page.body
    assert served.get(view, q="x" * 70_000).status == 414


def test_the_pages_end_at_the_ten_thousandth_result(tmp_path):
    rows = "".join(f"{number}\tcoal\n" for number in range(10_001))
    with serving(built(tmp_path, {"a": rows}, "--input=tsv", "--store")) as served:
        page = served.get(q="coal", page=1000)
        assert len(page.texts("h2")) == 10 and "Next" not in page.links()
        assert page.said() == ["only the first 10,000 results have pages; the command gives all"]
        assert served.get(q="coal", page=1001).said() == ["page is a number from 1 to 1,000"]


def test_a_query_as_curl_sends_it(served):
    """The last byte of 你 is a space in Latin-1."""
    request = f"GET {served.folder}search?q=索引+你 HTTP/1.0\r\nHost: localhost\r\n\r\n"
    assert '[{"doc": "书"' in raw(served, request.encode())
    assert "not UTF-8" in served.request(f"{served.folder}search?q=caf%E9").body


def test_clients_that_leave_or_say_nothing(served):
    request = f"GET {served.folder}?q=coal&top=1000 HTTP/1.0\r\nHost: localhost\r\n\r\n".encode()
    with socket.create_connection(("127.0.0.1", served.port)):
        for resets in [0, 1] * 3:
            with socket.create_connection(("127.0.0.1", served.port)) as leaving:
                leaving.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0)
                )
                leaving.sendall(request)
        assert "400" in raw(served, b"nonsense\r\n\r\n")
        for _ in range(3):
            assert served.get(q="coal", top=1000).status == 200


def test_twenty_clients_each_get_their_own_hits_and_notes(served):
    def ask(number):
        query = f"year:{2000 - number} c{number}:x coal"
        for _ in range(5):
            page = served.get(q=query)
            assert page.texts("h2") == [f"Pit {number}"]
            assert [note.split("'")[1] for note in page.said()] == [f"c{number}"]
            page = served.get("search", q=query)
            assert [hit["doc"] for hit in page.json()] == [f"d{number:03}"]
            assert len(json.loads(page.headers["Invindex-Notes"])) == 1

    with ThreadPoolExecutor(20) as clients:
        list(clients.map(ask, range(20)))


def test_it_works_on_four_requests_at_a_time():
    working = []
    may_finish = threading.Event()

    def slow_search(*arguments, **options):
        working.append(threading.current_thread())
        may_finish.wait()
        return []

    site = Site(mock.Mock(search_with_fields=slow_search), ["index"], is_several=False)
    with ThreadPoolExecutor(9) as pool:
        for _ in range(9):
            pool.submit(site.answer, JSON, PageRequest("q=coal"))
        try:
            wait_for(lambda: len(working) >= 4, seconds=30)
            time.sleep(0.3)
            assert len(working) == 4
        finally:
            may_finish.set()
    assert len(working) == 9


def test_it_follows_overwrite_while_clients_ask(tmp_path):
    versions = [{f"v{size}-{n}": f"coal v{size}" for n in range(size)} for size in (2, 3, 4)]
    index = built(tmp_path, versions[0], "--store")
    done = threading.Event()

    def ask():
        while not done.wait(0.02):
            page = served.get(q="coal")
            size = int(page.texts("h1")[0].split()[0])
            assert page.texts("p[@class='snippet']") == [f"coal v{size}"] * size
            assert served.get().status == 200

    with serving(index) as served, ThreadPoolExecutor(4) as clients:
        asking = [clients.submit(ask) for _ in range(4)]
        try:
            for number, files in enumerate(versions[1:]):
                LOCAL.launch("--store", "--overwrite", write(tmp_path / str(number), files), index)
                assert served.get(q="coal").texts("h2") == list(files)
                assert served.get().texts("dl[@class='sizes']//dd")[0] == str(len(files))
        finally:
            done.set()
        for client in asking:
            client.result()


def test_an_index_that_goes_and_comes_back(tmp_path):
    index = built(tmp_path, {"a": "coal"})
    with serving("./out", cwd=tmp_path) as served:
        shutil.rmtree(index)
        assert served.get(q="coal").said()[0].startswith("there is no index at ./out")
        built(tmp_path, {"b": "coal"})
        assert served.get(q="coal").texts("h2") == ["a", "b"]


def test_ctrl_c_ends_it_and_frees_its_port(index, python):
    command = [python, ROOT / "search.py"]
    with serving(index, command=command) as served:
        assert [served.request(served.folder + view).status for view in VIEWS] == [200] * 5
        taken = error_line(search("--serve", f"--port={served.port}", index))
        assert f"port {served.port} cannot be used" in taken and "leave out --port" in taken
        with socket.create_connection(("127.0.0.1", served.port)):  # Browsers keep one ready.
            status, said = served.stop()
    assert (status, said.count("\n")) == (0, 1) and "Ctrl-C" in said
    with serving(index, "--port", served.port) as again:
        assert again.port == served.port and again.get().status == 200
        again.process.terminate()
        assert again.process.wait() == 128 + signal.SIGTERM


def test_ctrl_c_while_the_cache_is_built_again_leaves_none_of_it(tmp_path):
    index = built(tmp_path, {"a": "coal"})
    words = write(tmp_path / "large", {"a": " ".join(f"w{n}" for n in range(300_000))})
    with serving(index) as served, ThreadPoolExecutor(1) as client:
        LOCAL.launch("--overwrite", words, index)
        client.submit(served.get)
        wait_for(lambda: list(index.glob(".invindex/cache-*")))
        status, said = served.stop()
    assert status == 0 and "Traceback" not in said
    assert not list(index.glob(".invindex/cache-*.*"))


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--serve", "coal"], "give one of"),
        (["--serve", "--top=5"], "--serve takes only"),
        (["--serve", "--port", "-1"], "--port is"),
        (["--serve", "--port=65536"], "--port is"),
        (["--port=8000", "coal"], "--port needs --serve"),
        (["--serve", "--also=./none"], "there is no index at ./none"),
    ],
)
def test_refusals_before_it_starts(index, arguments, problem):
    done = search(index, *arguments)
    assert problem in error_line(done) and not done.stdout
