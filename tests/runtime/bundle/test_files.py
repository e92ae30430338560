import json
import shutil

import pytest

from codir.errors import InvalidInput
from codir.runtime.bundle.files import ARRAYS, MANIFEST, Bundle
from codir.runtime.bundle.migrations import MANIFEST_FORMAT


@pytest.fixture
def copy(bundle, tmp_path):
    return shutil.copytree(bundle, tmp_path / "copy")


def rewrite(folder, **changes):
    path = folder / MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_an_unknown_model_lists_the_shipped_ones():
    with pytest.raises(InvalidInput, match=r"no model at 'smal'.*small"):
        Bundle.find("smal")


def test_a_damaged_file_is_named(copy):
    (copy / ARRAYS).write_bytes((copy / ARRAYS).read_bytes()[:-1])
    with pytest.raises(InvalidInput, match=f"{ARRAYS} is missing or damaged"):
        Bundle.find(copy)


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": 1}'])
def test_a_damaged_manifest_is_named(copy, text):
    (copy / MANIFEST).write_text(text)
    with pytest.raises(InvalidInput, match="not a codir manifest"):
        Bundle.find(copy)


def test_a_newer_format_is_refused(copy):
    rewrite(copy, format_version=MANIFEST_FORMAT.version + 1)
    with pytest.raises(InvalidInput, match="Upgrade codir"):
        Bundle.find(copy)


def test_a_manifest_cannot_name_a_file_outside_its_folder(copy, bundle):
    files = Bundle.find(bundle).manifest.files
    rewrite(copy, files=files | {f"../copy/{ARRAYS}": files[ARRAYS]})
    with pytest.raises(InvalidInput, match="missing or damaged"):
        Bundle.find(copy)


def test_a_copy_holds_only_what_serving_needs(copy, tmp_path):
    (copy / "report.html").write_text("private photos")
    Bundle.find(copy).copy_to(tmp_path / "kept")
    assert Bundle.find(tmp_path / "kept").id == Bundle.find(copy).id
    assert not (tmp_path / "kept/report.html").exists()
