import subprocess
import sys

import pytest

from codir.cli import main
from tests.pictures import encoded


@pytest.fixture
def run(monkeypatch, capsys, tmp_path, bundle):
    """Runs a command in this process, in a folder with photos/, photo.jpg and a data folder."""
    (tmp_path / "photos").mkdir()
    for name in "dog+chair", "cat+chair", "cat+person":
        (tmp_path / f"photos/{name}.png").write_bytes(encoded(*name.split("+"), seed=1))
    (tmp_path / "photo.jpg").write_bytes(encoded("dog", "chair", format="JPEG"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CODIR_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("CODIR_MODEL", str(bundle))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["codir", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return run
