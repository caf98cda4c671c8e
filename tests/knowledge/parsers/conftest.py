import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An empty local stand-in for the parsers' download sites, on a machine that has fetched no model."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def log_error(self, *_):
            pass

    folder = tmp_path / "site"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "RELMARK_SPACY_URL": url,
            "STANZA_RESOURCES_URL": url,
            "STANZA_MODEL_URL": url + "/{lang}/{filename}",
            "STANZA_RESOURCES_VERSION": "test",
            "STANZA_RESOURCES_DIR": tmp_path / "models",
            "XDG_CACHE_HOME": tmp_path / "cache",
            "XDG_DATA_HOME": tmp_path / "data",
            "HOME": tmp_path,
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, str(value))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(folder=folder, requests=requests, models=tmp_path / "models")
        server.shutdown()
