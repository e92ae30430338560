import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from PIL import ExifTags, Image

from codir import Gallery, InvalidInput, NotFound, Unavailable, Upload
from codir.errors import TooLarge
from tests.pictures import encoded, picture
from tests.store.index.stand_in import StandIn


def names(labels):
    return {label.label for label in labels}


def with_exif():
    exif, file = Image.Exif(), BytesIO()
    exif[ExifTags.Base.Model] = "Brownie"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2021:06:01 10:20:30"
    picture("dog").save(file, "JPEG", exif=exif)
    return file.getvalue()


def test_importing_codir_and_its_result_types_loads_no_heavy_library():
    code = "import sys, codir.gallery.results; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "onnxruntime", "PIL", "qdrant_edge"} & {*loaded}


def test_every_form_of_an_image_gives_the_same_answer(gallery, tmp_path):
    data, path = encoded("dog", "chair"), tmp_path / "a.png"
    path.write_bytes(data)
    forms = [data, path, str(path), Image.open(path), Upload("a", data), Upload("a", BytesIO(data))]
    answers = [gallery.classify(form) for form in forms]
    answers.append(gallery.classify(id=gallery.add(path).results[0].id))
    assert names(answers[0].labels) == {"dog", "animal", "chair", "furniture"}
    assert all(answer == answers[0] for answer in answers)


@pytest.mark.parametrize("thing", [np.zeros((9, 9, 3), np.uint8), "no-such-file.jpg", "."])
def test_what_is_no_image_fails_once_with_its_cause(gallery, thing):
    [result] = gallery.add(thing).results
    assert result.status == "failed"
    assert any(cause in result.error for cause in ["not ndarray", "No such file", "is a folder"])


def test_classify_can_give_all_labels_a_threshold_and_heat_maps(gallery):
    id = gallery.add(encoded("cat")).results[0].id
    everything = gallery.classify(id=id, all=True, explain=True).labels
    assert names(everything) == names(gallery.labels().labels)
    assert all((tag.heatmap is not None) == tag.present for tag in everything)
    assert "heatmap" not in everything[-1].model_dump()
    assert gallery.classify(id=id, threshold=2).labels == []


def test_embed_gives_factors_of_the_rank_asked_for(gallery):
    answer = gallery.embed(picture("cat"), rank=2)
    assert (len(answer.factors.u[0]), len(answer.factors.s), len(answer.factors.v)) == (2, 2, 2)
    assert len(answer.vector) == gallery.card().vector_size


def test_one_bad_file_does_not_fail_a_batch_and_names_stay_text(gallery):
    name = "../<b>é😀'.png"
    files = [encoded("dog"), b"not an image", encoded("cat"), encoded("dog")]
    results = gallery.add(Upload(name, data) for data in files).results
    assert [result.status for result in results] == ["added", "failed", "added", "unchanged"]
    assert name in results[1].error
    assert [image.name for image in gallery.images().images] == [name, name]


def test_a_file_sent_again_is_stored_once_and_its_metadata_merged(gallery):
    sent = [{"album": "a", "n": 1}, {"album": "a"}, {"n": True, "stars": 3}]
    results = [gallery.add(encoded("dog"), metadata).results[0] for metadata in sent]
    assert [result.status for result in results] == ["added", "unchanged", "updated"]
    assert gallery.get(results[0].id).metadata == {"album": "a", "n": True, "stars": 3}
    assert gallery.images().total == 1


def test_one_file_sent_by_many_at_once_is_added_once(gallery):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: gallery.add(encoded("dog"), {f"k{n}": n}), range(8)))
    assert sorted(answer.results[0].status for answer in answers) == ["added"] + 7 * ["updated"]
    assert len(gallery.images().images[0].metadata) == 8


def test_metadata_cannot_grow_past_its_limit_by_merging(gallery):
    id = gallery.add(encoded("dog"), {"a": "x" * 10_000}).results[0].id
    with pytest.raises(TooLarge):
        gallery.update(id, {"b": "x" * 10_000})
    assert gallery.add(encoded("dog"), {"b": "x" * 10_000}).results[0].status == "failed"
    assert [*gallery.get(id).metadata] == ["a"]


def test_put_replaces_the_picture_and_keeps_metadata_unless_given_new(gallery):
    gallery.put("sku-1", picture("dog"), {"album": "a", "stars": 1})
    photo = gallery.put("sku-1", picture("cat").resize((1024, 600)))
    assert (photo.metadata, photo.width) == ({"album": "a", "stars": 1}, 1024)
    assert Image.open(BytesIO(gallery.preview("sku-1"))).size == (512, 300)
    assert gallery.put("sku-1", picture("cat"), {"stars": 2}).metadata == {"stars": 2}
    counts = {row.label: row.count for row in gallery.labels().labels if row.count}
    assert counts == {"cat": 1, "animal": 1}


@pytest.mark.parametrize("id", ["", ".a", "a/b", "é", "a\n", "a" * 129])
def test_an_id_outside_the_rule_is_refused(gallery, id):
    with pytest.raises(InvalidInput, match="1 to 128"):
        gallery.put(id, picture("dog"))


def test_exif_fills_in_what_the_caller_has_not_and_a_patch_can_remove_it(gallery):
    photo = gallery.put("a", with_exif(), {"camera": "mine", "album": "a"})
    assert photo.metadata == {"taken_at": "2021-06-01T10:20:30", "camera": "mine", "album": "a"}
    patched = gallery.update("a", {"taken_at": None, "album": ["b"], "unknown": None})
    assert patched.metadata == {"camera": "mine", "album": ["b"]}
    assert gallery.images(where="taken_at>2000").total == 0
    assert gallery.update("a", None).metadata == {}


def test_a_deleted_image_is_gone_everywhere(gallery):
    gallery.put("a", picture("dog"))
    gallery.delete("a")
    for use in gallery.get, gallery.preview, gallery.delete, lambda id: gallery.update(id, {}):
        with pytest.raises(NotFound, match="'a'"):
            use("a")
    assert gallery.search(add="dog").hits == gallery.images().images == []


def test_a_listing_pages_in_the_order_added_while_images_come_and_go(gallery):
    for n in range(5):
        gallery.put(f"z{9 - n}", picture("dog" if n % 2 else "cat", seed=n), {"n": n})
    first = gallery.images(limit=2)
    gallery.delete("z9")
    gallery.update("z8", {"n": 1.5})
    gallery.put("last", picture("bird"))
    rest = gallery.images(cursor=first.next, limit=4)
    assert [x.id for x in first.images + rest.images] == ["z9", "z8", "z7", "z6", "z5", "last"]
    assert (first.total, rest.total, rest.next) == (5, 5, None)
    assert gallery.images(must="DOG", limit=1).total == 2
    assert gallery.images(must="animal", exclude="dog", where="n>2").total == 1
    with pytest.raises(InvalidInput, match="cursor"):
        gallery.images(cursor="-1")


def test_without_qdrant_classify_works_and_the_rest_follows_when_it_is_back(tmp_path, bundle):
    server = StandIn()
    server.stop()
    with Gallery.open(tmp_path, bundle, qdrant_url=server.url, max_bytes=5000) as gallery:
        assert "dog" in names(gallery.classify(encoded("dog")).labels)
        with pytest.raises(Unavailable):
            gallery.add(encoded("dog"))
        server.start()
        assert gallery.add(encoded("dog")).results[0].status == "added"
        assert len(gallery.search(encoded("cat"), method="paper").hits) == 1
        with pytest.raises(TooLarge, match="5,000 bytes"):
            gallery.classify(encoded("dog", format="BMP"))
    server.stop()


def test_a_wrong_setting_is_named():
    with pytest.raises(InvalidInput, match="CODIR_MAX_PIXELS"):
        Gallery.open(max_pixels="many")


def test_an_open_file_keeps_its_name(gallery, tmp_path):
    (tmp_path / "rex.png").write_bytes(encoded("dog"))
    with (tmp_path / "rex.png").open("rb") as file:
        assert gallery.put("rex", file).name == "rex.png"
