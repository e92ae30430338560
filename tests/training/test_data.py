import csv
import json
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from codir.errors import InvalidInput
from codir_training.data import read_photos
from codir_training.data.context import from_captions
from codir_training.data.photos import Box, LabelledPhoto, hold_out
from codir_training.data.views import View
from codir_training.task import check
from codir_training.world import World
from tests.method.draws import generators
from tests.pictures import picture, write_coco


def folders(root, counts):
    for name, count in counts.items():
        (root / name).mkdir(parents=True)
        for i in range(count):
            picture(seed=i).save(root / name / f"{i}.JPG")
    return root


def names(photos):
    return [label.name for label in photos.labels]


def test_coco_gives_objects_then_groups_and_person_is_no_group(coco):
    photos = read_photos(coco)
    assert names(photos)[-3:] == ["person", "animal", "furniture"]
    assert [label.parent for label in photos.labels[4:6]] == ["furniture", None]
    truth = photos.truth()
    assert (truth[:, -2] == truth[:, :3].any(axis=1)).all()
    assert all(photo.path.is_file() and photo.captions for photo in photos.photos)


@pytest.mark.parametrize("inner", ["", "images"])
def test_coco_2014_works_as_downloaded(tmp_path, inner):
    write_coco(write_coco(tmp_path, 4, "train2014"), 3, "val2014")
    (tmp_path / "annotations/person_keypoints_train2014.json").write_text("{}")
    (tmp_path / inner).mkdir(exist_ok=True)
    (tmp_path / "val2014").rename(tmp_path / inner / "val2014")
    assert len(read_photos(tmp_path).photos) == 4
    assert [x.path.is_file() for x in read_photos(tmp_path, purpose="test").photos] == [True] * 3
    with pytest.raises(InvalidInput, match="splits train2014, val2014"):
        read_photos(tmp_path, "test")


def test_json_that_is_not_coco_is_named(tmp_path):
    (tmp_path / "x.json").write_text(json.dumps({"images": []}))
    with pytest.raises(InvalidInput, match=r"COCO's format.*categories"):
        read_photos(tmp_path / "x.json")


def test_folders_are_exclusive_labels_however_the_disk_spells_them(tmp_path):
    decomposed = unicodedata.normalize("NFD", "café crème")
    photos = read_photos(folders(tmp_path, {decomposed: 1, "Tea/green": 2, ".trash": 1}))
    assert (names(photos), photos.exclusive) == (["café crème", "Tea"], True)
    assert photos.truth().sum(axis=0).tolist() == [1, 2]


words = st.sampled_from(["dog", "café crème", "dining table", "Ünï", "x1"])


@given(
    rows=st.lists(st.lists(words, min_size=1, max_size=3, unique=True), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    between=st.sampled_from([";", ", ", " | "]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_list_reads_the_same_however_it_was_saved(
    tmp_path_factory, rows, delimiter, between, encoding
):
    path = tmp_path_factory.mktemp("list") / "photos.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(["File", "Caption", "Labels "])
        writer.writerows([f"sub\\{i}.jpg", "Hi, you", between.join(x)] for i, x in enumerate(rows))
    photos = read_photos(path)
    assert not photos.exclusive
    assert photos.photos == [
        LabelledPhoto(path.parent / f"sub/{i}.jpg", tuple(x), ("Hi, you",))
        for i, x in enumerate(rows)
    ]


def test_a_files_rows_add_up_and_spellings_merge(tmp_path):
    (tmp_path / "x.csv").write_text("file,label\na.jpg,Dog\na.jpg,cat\nb.jpg,dog\nc.jpg,\n")
    photos = read_photos(tmp_path / "x.csv")
    assert names(photos) == ["cat", "Dog"]
    assert photos.truth().tolist() == [[True, True], [False, True], [False, False]]
    assert "'Dog' and 'dog' are taken as one" in photos.warnings[0]


def test_lists_from_pandas_and_labels_that_look_missing_are_labels(tmp_path):
    (tmp_path / "x.csv").write_text("file,labels\na.jpg,\"['dog', 'cat']\"\nb.jpg,NA\nc.jpg,[]\n")
    assert [x.labels for x in read_photos(tmp_path / "x.csv").photos] == [
        ("dog", "cat"),
        ("NA",),
        (),
    ]


def test_splits_are_not_taken_for_labels(tmp_path):
    with pytest.raises(InvalidInput, match="splits, not labels"):
        read_photos(folders(tmp_path / "plain", {"train/cat": 1, "test/cat": 1}))
    coco = write_coco(tmp_path / "roboflow", 3)
    (coco / "annotations/instances_train.json").rename(coco / "train/_annotations.coco.json")
    assert [x.path.is_file() for x in read_photos(coco).photos] == [True] * 3


def test_a_list_without_its_columns_says_which_it_needs(tmp_path):
    (tmp_path / "x.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InvalidInput, match="needs the columns 'file' and 'labels', and has: a, b"):
        read_photos(tmp_path / "x.csv")


def test_unreadable_files_and_thin_labels_are_named(tmp_path, capsys):
    folders(tmp_path, {"many": 10, "few": 2, "broken": 0})
    (tmp_path / "broken/[red]x.jpg").write_text("no photo")
    picture().save(tmp_path / "loose.png")
    photos = check(read_photos(tmp_path), World(), seen=lambda _: False)
    said = capsys.readouterr().err
    assert (names(photos), len(photos.photos)) == (["few", "many"], 12)
    for named in "[red]x.jpg", "loose.png", "'few' is thin", "'broken' has no readable":
        assert named in said
    assert "'many'" not in said


def test_one_label_is_too_few(tmp_path):
    with pytest.raises(InvalidInput, match="two labels or more"):
        check(read_photos(folders(tmp_path, {"only": 3})), World(), seen=lambda _: False)


@given(generators)
def test_a_fifth_of_every_class_is_held_out(rng):
    counts = 5 * rng.integers(1, 6, size=4)
    truth = np.eye(4, dtype=bool)[rng.permutation(np.repeat(range(4), counts))]
    fitted, held = hold_out(truth, seed=0)
    assert sorted([*fitted, *held]) == list(range(len(truth)))
    assert truth[held].sum(axis=0).tolist() == list(counts // 5)


def test_context_labels_are_the_commonest_caption_words_without_stop_words():
    captions = [("The Grass, the grass!", "a café"), ("on the grass, by a café in snow",), ()]
    context = from_captions([LabelledPhoto(None, (), x) for x in captions], n_l=2)
    assert (context.labels, context.known.tolist()) == (["café", "grass"], [True, True, False])


@given(generators)
def test_a_box_covers_the_patches_where_its_object_lands_in_a_view(rng):
    view, image = View.random(rng), picture(scene="night")
    image.paste((255, 255, 255), (12, 24, 48, 84))
    seen = view.pixels(image, 8)[:, :, 0].ravel() / 255
    covered = view.coverage([Box("x", 12 / 96, 24 / 96, 48 / 96, 84 / 96)], grid=8)[0]
    assert covered == approx(seen, abs=0.45)
