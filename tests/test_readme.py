"""The README's examples, run as they stand. `make test` is what runs this."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.pictures import encoded
from tests.serving import serving

README = (Path(__file__).parents[1] / "README.md").read_text("utf-8")


@pytest.fixture
def shell(tmp_path):
    for name in "dog.jpg", "cat.jpg":
        (tmp_path / name).write_bytes(encoded(Path(name).stem, "chair", format="JPEG"))
    rows = "".join(f"{i % 7 + i % 2 * 4},{i % 5},{'ab'[i % 2]}\n" for i in range(30))
    (tmp_path / "labelled.csv").write_text(f"length,width,species\n{rows}")
    (tmp_path / "new.csv").write_text("length,width\n10,1\n")

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        return done.stdout

    return run


def commands(program):
    blocks = "".join(re.findall("```sh\n(.*?)```", README, re.DOTALL))
    return re.findall(f"^{program} .*", blocks, re.MULTILINE)


def test_the_curl_commands_upload_tag_swap_and_predict(shell, look_bundle, tmp_path):
    with serving(tmp_path / "data", look_bundle) as service:
        added, tags, found, table = (
            json.loads(shell("sh", "-c", x.replace("http://127.0.0.1:8000", service.url)))
            for x in commands("curl")
        )
    assert [x["status"] for x in added["results"]] == ["added", "added"]
    assert "dog" in {x["label"] for x in tags["labels"]}
    assert [x["name"] for x in found["hits"]] == ["cat.jpg"]
    assert [x["label"] for x in table["predictions"]] == ["b"]
