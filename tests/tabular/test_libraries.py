"""Each test needs a process that has loaded nothing yet."""

import subprocess
import sys

import pytest

from tests.serving import environment
from tests.tabular.made import customers, workbook

NO_OPENMP = """
import ctypes, sys
def load(path, load=ctypes.cdll.LoadLibrary, error=sys.argv.pop()):
    if "lightgbm" in path:
        raise OSError(error)
    return load(path)
ctypes.cdll.LoadLibrary = load
from codir.cli import main
main()
"""
LATE_LIBRARIES = """
import sys
from codir import Tables
before = set(sys.modules)
tables = Tables("data")
for file in "a.csv", "a.xlsx", "a.parquet":
    tables.inspect(file)
for method in "blend", "paper":
    tables.fit("m", "a.csv", "plan", method=method)
    tables.predict("a.xlsx", "m", explain=True).csv()
late = [getattr(sys.modules[name], "__file__", None) or "" for name in set(sys.modules) - before]
print([file for file in late if "site-packages" in file and not file.endswith(".py")])
"""


def python(folder, *words):
    env = environment(data_dir=folder)
    return subprocess.run(
        [sys.executable, "-c", *words], cwd=folder, env=env, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ("libgomp.so.1: cannot open shared object file", "apt install libgomp1"),
        ("Library not loaded: @rpath/libomp.dylib", "brew install libomp"),
    ],
)
def test_a_missing_openmp_library_is_named(tmp_path, error, advice):
    done = python(tmp_path, NO_OPENMP, "tabular", "fit", "a.csv", "--target", "a", error)
    assert (done.returncode, advice in done.stderr) == (3, True), done.stderr


def test_no_native_library_is_left_for_two_threads_to_load_at_once(tmp_path):
    frame = customers(30)
    frame.to_csv(tmp_path / "a.csv", index=False, encoding="cp1252")
    frame.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.xlsx").write_bytes(workbook(frame))
    done = python(tmp_path, LATE_LIBRARIES)
    assert done.stdout == "[]\n", done.stderr
