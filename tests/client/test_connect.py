import socket
import subprocess
import sys

import pytest

import codir


def test_connecting_loads_no_numerical_library():
    script = "import sys, codir; codir.connect('http://127.0.0.1:1').tables; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "PIL", "pandas", "onnxruntime", "sqlalchemy", "fastapi"} & set(loaded)


def test_a_service_that_is_down_is_unavailable_and_its_password_is_not_shown():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}"
        with codir.connect(url) as gallery, pytest.raises(codir.Unavailable) as raised:
            gallery.check()
    assert "127.0.0.1" in str(raised.value) and "secret" not in str(raised.value)


@pytest.mark.parametrize("url", ["http://127.0.0.1:8000", "HTTPS://photos.example.org/"])
def test_a_url_in_place_of_a_data_folder_points_to_connect(run, tmp_path, url):
    before = set(tmp_path.iterdir())
    for opening in codir.Gallery.open, codir.Tables:
        with pytest.raises(codir.InvalidInput, match=r"codir\.connect"):
            opening(url)
    refused = run("index", "photos", "--data-dir", url)
    assert refused.returncode == 2 and "--url" in refused.stderr
    assert set(tmp_path.iterdir()) == before
