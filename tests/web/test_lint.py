"""The settings by which `make test` lints JavaScript."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from deno import find_deno_bin

ROOT = Path(__file__).parents[2]
EXEMPT = json.loads((ROOT / "deno.json").read_text())["lint"]["exclude"]


def test_a_file_is_linted_unless_it_is_listed(tmp_path):
    shutil.copy(ROOT / "deno.json", tmp_path)
    new = str(Path(EXEMPT[0]).with_name("new.js"))
    for name in EXEMPT[0], new, ".venv-test/library.js":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("const unused = 1;\n")
    done = subprocess.run(
        [find_deno_bin(), "lint", "--json"],
        cwd=tmp_path,
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"},
        capture_output=True,
    )
    faults = json.loads(done.stdout)["diagnostics"]
    assert [Path(fault["filename"]).name for fault in faults] == ["new.js"]
    assert done.returncode == 1


def test_only_files_that_exist_are_listed():
    """A name left on the list would exempt the next file that takes it."""
    assert [name for name in EXEMPT if not (ROOT / name).is_file()] == []
