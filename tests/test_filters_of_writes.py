"""A filter that looks like a slip is refused by every bulk write, in Python, HTTP and the shell."""

import sys
from urllib.parse import urlencode

import pytest

from codir import Gallery, InvalidInput
from codir.cli import main
from tests.pictures import encoded
from tests.serving import serving

SLIPS = [
    *(
        {"where": f"album{operator}"}
        for operator in (":", "==", "!=", "!= ", " >=", "<", "~", "~ ?")
    ),
    *({"where": x} for x in ("", " ", "albun:Norway", "albun!=Norway")),
    *({"where": "album:Norway", key: x} for key in ("name", "id") for x in ("", " ")),
    *({"where": "album:Norway", key: ""} for key in ("must", "exclude")),
]
CAUSES = "is blank|has no value|has no word|No image has the metadata key"


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory, bundle):
    folder = tmp_path_factory.mktemp("slips")
    with Gallery.open(folder, bundle) as gallery:
        gallery.add([encoded("dog"), encoded("cat")], {"album": "Norway"})
    return folder


def test_python_refuses_a_slip_that_a_listing_takes(data_dir):
    with Gallery.open(data_dir) as gallery:
        for slip in SLIPS:
            with pytest.raises(InvalidInput, match=CAUSES):
                gallery.library.delete(all=True, **slip)
            with pytest.raises(InvalidInput, match=CAUSES):
                gallery.library.update({"album": None}, **slip)
        assert gallery.images(where=["album!=", "album:Norway"], name="").total == 2
        assert gallery.library.update({}, where="album:Norway", must=iter(["cat"])).matched == 1


def test_the_routes_and_the_shell_refuse_a_slip(data_dir, bundle, monkeypatch, capsys):
    def refused_by_the_shell(slip):
        flags = [word for key, value in slip.items() for word in (f"--{key}", value)]
        monkeypatch.setattr(sys, "argv", ["codir", "delete", *flags, "--data-dir", str(data_dir)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code == 2 and "leave it out" in capsys.readouterr().err

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    assert refused_by_the_shell({"where": "album:Norway", "name": ""})
    with serving(data_dir, bundle) as service:
        http = service.http
        for slip in SLIPS:
            address = f"/images?{urlencode(slip)}"
            assert http.delete(address).status_code == 422, slip
            assert http.patch(address, json={"metadata": {"album": None}}).status_code == 422, slip
            assert refused_by_the_shell(slip), slip
        assert http.put("/labels/dog", json={"where": "album!="}).status_code == 422
        assert http.get("/images?where=album:Norway").json()["total"] == 2
