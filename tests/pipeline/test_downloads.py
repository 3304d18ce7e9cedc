import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from spherekernels.base.errors import InputError
from spherekernels.pipeline import downloads

CONTENT = b"a,b\n" + b"1,2\n" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()
ANSWERS = {
    "good": (200, CONTENT, len(CONTENT)),
    "missing": (404, b"<h1>Not found</h1>", 18),
    "page": (200, b"<h1>Please log in</h1>", 22),
    "cut": (200, CONTENT[:100], len(CONTENT)),
}


@pytest.fixture
def server(monkeypatch):
    """Gives the answers in its `script`, one per request, on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = ANSWERS[server.script.pop(0)]
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv(downloads.FOLDER_VARIABLE, raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/t.csv"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_is_retried_and_then_kept(server, tmp_path):
    server.script = ["cut", "missing", "good", "missing"]
    for _ in range(2):
        assert downloads.fetch("t.csv", server.url, SHA256, tmp_path).read_bytes() == CONTENT
    assert server.script == ["missing"]


@pytest.mark.parametrize(
    ("answer", "cause"), [("missing", "404"), ("page", "SHA256 hash"), ("cut", "IncompleteRead")]
)
def test_a_failure_names_the_url_and_the_place_and_leaves_nothing(server, tmp_path, answer, cause):
    server.script = [answer] * 3
    with pytest.raises(InputError, match=f"{server.url}.*{cause}.*{tmp_path}/{SHA256[:16]}/t.csv"):
        downloads.fetch("t.csv", server.url, SHA256, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_local_folder_comes_first_and_is_checked_too(server, tmp_path, monkeypatch):
    server.script = ["missing"] * 3
    monkeypatch.setenv(downloads.FOLDER_VARIABLE, str(tmp_path))
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CONTENT))
    assert downloads.fetch("t.csv", server.url, SHA256, tmp_path / "cache") == tmp_path / "t.csv.gz"
    assert len(server.script) == 3
    with pytest.raises(InputError, match=r"t\.csv\.gz has the SHA-256"):
        downloads.fetch("t.csv", server.url, "0" * 64, tmp_path / "cache")


def test_two_files_of_one_name_are_both_kept(server, tmp_path):
    server.script = ["good", "page"]
    contents = [CONTENT, ANSWERS["page"][1]]
    for _ in range(2):
        digests = (hashlib.sha256(content).hexdigest() for content in contents)
        paths = [downloads.fetch("otutable.txt", server.url, one, tmp_path) for one in digests]
        assert [path.read_bytes() for path in paths] == contents


def test_a_download_of_release_1_is_found_where_it_lies(server, tmp_path):
    (tmp_path / "t.csv").write_bytes(CONTENT)
    assert downloads.fetch("t.csv", server.url, SHA256, tmp_path) == tmp_path / "t.csv"


def test_a_url_may_have_an_accent(server, tmp_path):
    server.script = ["good"]
    url = server.url.replace("t.csv", "données é.csv")
    assert downloads.fetch("t.csv", url, SHA256, tmp_path).read_bytes() == CONTENT
