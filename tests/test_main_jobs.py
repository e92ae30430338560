"""The shipped model and a table, end to end. `make test-lowest` runs it on old libraries."""

from io import BytesIO

import pytest

from tests.pictures import encoded, textured
from tests.serving import codir, serving, until

FRUIT = "grams;fruit\n" + "".join(
    f"{n},5;{'lime' if n < 100 else 'apple'}\n" for n in range(50, 150)
)


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    photos, data = tmp_path_factory.mktemp("photos"), tmp_path_factory.mktemp("data")
    for seed, format in enumerate(["JPEG", "PNG", "WEBP", "AVIF"]):
        textured(seed).save(photos / f"{seed}.{format.lower()}")
    assert codir("index", photos, data_dir=data).stdout == "4 found: 4 added.\n"
    with serving(data, folder=photos) as service:
        yield service.http
        assert "Traceback" not in service.log()


def test_photos_are_tagged_swapped_taught_and_compared(http):
    assert len(http.post("/classify?all=true", content=encoded("dog")).json()["labels"]) == 91
    swap = {"replace": "dog", "with": "cat", "strict": "false"}
    assert (
        len(http.post("/search", params=swap, files={"file": encoded("dog")}).json()["hits"]) == 4
    )

    textured(0).resize((240, 180)).save(file := BytesIO(), "JPEG")
    http.put("/images/copy", content=file.getvalue()).raise_for_status()
    http.put("/labels/mine", json={"yes": ["copy"]}).raise_for_status()
    assert until(lambda: (x := http.get("/labels/mine").json())["ready"] and x)["count"] >= 2
    [group] = until(lambda: (x := http.get("/duplicates").json())["ready"] and x)["groups"]
    assert [image["name"] for image in group["images"]] == ["0.jpeg", "image"]
    assert http.get("/suggestions").is_success and http.get("/openapi.json").is_success


def test_a_table_is_learned_and_its_rows_predicted(http):
    tables = {"train": ("a.csv", FRUIT), "rows": ("b.csv", "grams\n60\n140\n")}
    found = http.post("/tabular/ifl-predict?target=fruit", files=tables).json()
    assert [row["label"] for row in found["predictions"]] == ["lime", "apple"]
