"""The tutorial's requests get the answers that it prints, from the real default model."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.serving import serving, until

ROOT = Path(__file__).parents[1]
TUTORIAL = (ROOT / "docs/tutorial.md").read_text("utf-8")


def shortened(answer, printed):
    """`answer` with only the fields that `printed` has. Lists keep all their items."""
    if isinstance(printed, dict):
        return {key: shortened(answer[key], value) for key, value in printed.items()}
    if isinstance(printed, list) and len(answer) == len(printed):
        return list(map(shortened, answer, printed))
    # INT8 rounds differently on other CPUs.
    return pytest.approx(answer, abs=0.05) if isinstance(printed, float) else answer


def test_each_request_gets_the_printed_answer(tmp_path):
    steps = re.findall(r"```sh\n(curl .*)\n```\n\n```json\n([^`]*)```", TUTORIAL)
    assert len(steps) == TUTORIAL.count("\ncurl ") > 0
    photos = ROOT / re.search(r'make serve ARGS="(\S+)', TUTORIAL)[1]
    with serving(tmp_path, "", photos, prefetch_text=False) as service:
        until(lambda: re.search(r"says `(.*?)`", TUTORIAL)[1] in service.log())
        for request, printed in steps:
            command = request.replace("http://127.0.0.1:8000", service.url) + " --noproxy '*'"
            answer = json.loads(subprocess.check_output(["sh", "-c", command], cwd=ROOT))
            assert shortened(answer, json.loads(printed)) == json.loads(printed), request
