"""Downloads come from a stand-in for the hub on a local port."""

import threading
from dataclasses import replace
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from codir.errors import Unavailable
from codir.runtime.bundle import graphs
from codir.runtime.bundle.cache import Cache
from codir.runtime.bundle.files import TOKENIZER, Bundle
from codir.runtime.bundle.hub import HubFile
from codir.runtime.bundle.manifest import Backbone
from codir.runtime.model import Model
from codir.settings import Settings
from tests.pictures import picture

CONTENT = bytes(range(256)) * 100
FILE = HubFile("maker/net", "a" * 40, TOKENIZER)


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """The offset of each download that the hub has served."""
    offsets = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self, start=0):
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(CONTENT) - start)
            if start:
                self.send_header("Content-Range", f"bytes {start}-25599/25600")
            self.end_headers()

        def do_GET(self):
            offsets.append(int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0]))
            self.do_HEAD(offsets[-1])
            self.wfile.write(CONTENT[offsets[-1] :])

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        yield offsets
        server.shutdown()


def borrowing(bundle, content):
    borrowed = {TOKENIZER: sha256(content).hexdigest()}
    backbone = Backbone(name=FILE.repo, revision=FILE.revision, borrowed=borrowed)
    found = Bundle.find(bundle)
    return replace(found, manifest=found.manifest.model_copy(update={"backbone": backbone}))


def cut_short(cache, left):
    whole = cache.download(FILE)
    whole.rename(f"{whole}.part").write_bytes(left)
    return whole.parent


def test_a_download_that_was_killed_goes_on_where_it_stopped(asked, tmp_path):
    folder = cut_short(Cache(tmp_path), CONTENT[:1000])
    assert Cache(tmp_path).download(FILE).read_bytes() == CONTENT
    assert asked == [0, 1000]
    assert not list(folder.glob("*.part"))


@pytest.mark.parametrize("left", [bytes(1000), CONTENT + b"more"], ids=["zeros", "too long"])
def test_a_download_whose_start_was_damaged_is_made_again(asked, tmp_path, bundle, left):
    cut_short(Cache(tmp_path), left)
    assert Cache(tmp_path).tokenizer(borrowing(bundle, CONTENT)).read_bytes() == CONTENT


def test_what_the_hubs_own_client_has_downloaded_is_not_downloaded_again(asked, tmp_path):
    kept = tmp_path / f"hub/models--maker--net/snapshots/{FILE.revision}"
    kept.mkdir(parents=True)
    (kept / FILE.name).write_bytes(b"kept")
    assert Cache(tmp_path).download(FILE).read_bytes() == b"kept"
    assert asked == []


def test_a_file_with_another_checksum_is_refused(asked, tmp_path, bundle):
    with pytest.raises(Unavailable, match="not the file that this model was trained with"):
        Cache(tmp_path).tokenizer(borrowing(bundle, b"other"))


def test_an_assembly_cut_short_is_repaired_by_the_next_start(bundle, tmp_path, monkeypatch):
    def interrupted(model, precision, path, ranges):
        path.write_bytes(model.SerializeToString()[:1000])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(graphs, "save", interrupted)
        Model(Bundle.find(bundle), Settings(cache_dir=tmp_path))
    model = Model(Bundle.find(bundle), Settings(cache_dir=tmp_path))
    assert model.readout.tags(model.encode(picture("person")).factors)[0].label == "person"


def test_a_network_that_a_cleaner_took_from_the_cache_is_made_again(bundle, tmp_path):
    Cache(tmp_path).network(Bundle.find(bundle), "int8").unlink()
    assert Cache(tmp_path).network(Bundle.find(bundle), "int8").exists()
