"""Pinned packages, from a registry on loopback."""

import hashlib
import io
import json
import tarfile
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from fewshot_lib.data import npm
from fewshot_lib.errors import UserError


@pytest.fixture
def package(tmp_path, monkeypatch, cache):
    path = tmp_path / "registry/tool-1.2.3.tgz"
    (path.parent / "@some").mkdir(parents=True)
    with tarfile.open(path, "w:gz") as tarball:
        about = json.dumps({"name": "@some/tool", "version": "1.2.3"})
        for name, content in ("dist/tool.js", "dist/tool.js"), ("package.json", about):
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(content)
            tarball.addfile(entry, io.BytesIO(content.encode()))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "registry")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        version = {"name": "@some/tool", "version": "1.2.3", "dist": {"tarball": f"{address}/{path.name}"}}
        listing = {"name": "@some/tool", "dist-tags": {}, "versions": {"1.2.3": version}}
        (path.parent / "@some/tool").write_text(json.dumps(listing))
        monkeypatch.setenv("npm_config_registry", address)
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield npm.Package("@some/tool", "1.2.3", hashlib.sha256(path.read_bytes()).hexdigest())
        server.shutdown()


def test_only_the_named_files_are_written_and_the_second_time_needs_no_registry(package, tmp_path):
    npm.unpack(package, {"dist/tool.js": tmp_path / "site/first.js"})
    (tmp_path / "registry").rename(tmp_path / "gone")
    npm.unpack(package, {"dist/tool.js": tmp_path / "site/second.js"})
    written = {path.name: path.read_text() for path in (tmp_path / "site").iterdir()}
    assert written == {"first.js": "dist/tool.js", "second.js": "dist/tool.js"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"sha256": "0" * 64}, "wrong hash"), ({"version": "9.9.9"}, "cannot download.*ETARGET")],
)
def test_a_bad_download_is_explained_and_writes_nothing(package, tmp_path, change, cause):
    with pytest.raises(UserError, match=cause):
        npm.unpack(replace(package, **change), {"dist/tool.js": tmp_path / "site/tool.js"})
    assert not (tmp_path / "site").exists()


def test_without_npm_it_says_what_to_install(package, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"install Node\.js"):
        npm.unpack(package, {"dist/tool.js": tmp_path / "site/tool.js"})
