"""Named collections, keys, boxes and the trash outlast every upgrade, from version 3 on."""

import shutil

import pytest

from codir import Gallery, Tables
from tests.serving import codir, serving
from tests.test_formats import STORED, expected

WITH_COLLECTIONS = pytest.mark.parametrize("sample", STORED[2:], ids=lambda path: path.name)


def work_in(gallery):
    fields = {"id", "metadata", "marks", "boxes"}
    return {
        "images": [x.model_dump(include=fields, mode="json") for x in gallery.images().images],
        "trash": [x.model_dump(include=fields, mode="json") for x in gallery.trash.images().images],
        "taught": gallery.label("Rex").model_dump(include={"yes", "no", "ready"}),
    }


@WITH_COLLECTIONS
@pytest.mark.parametrize("kind", ["folder", "backup"])
def test_a_named_collection_is_whole(sample, kind, tmp_path):
    if kind == "folder":
        shutil.copytree(sample / "data", tmp_path, dirs_exist_ok=True)
    else:
        codir("restore", sample / "backup.zip", data_dir=tmp_path).check_returncode()
    # The sample's trash gets older, and must not expire.
    with Gallery.open(tmp_path, collection="Acme", trash_days=36_500) as gallery:
        assert work_in(gallery) == expected(sample)["named"]
    assert [card.name for card in Tables(tmp_path, collection="Acme").cards().models] == ["own"]


@WITH_COLLECTIONS
def test_a_key_still_opens_its_collection(sample, tmp_path):
    shutil.copytree(sample / "data", tmp_path, dirs_exist_ok=True)
    key = {"Authorization": f"Bearer {expected(sample)['key']}"}
    with serving(tmp_path, api_key="another") as service:
        assert service.http.get("/collections/Acme/images/mine", headers=key).is_success
        assert service.http.get("/images/mine", headers=key).status_code == 403
