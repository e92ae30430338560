import json

import pytest

from tests.api.asking import names, refusal
from tests.pictures import encoded

DOG, CAT = encoded("dog"), encoded("cat")
FILES = [("files", ("dog.png", DOG)), ("files", ("bad.png", b"no")), ("files", ("cat.png", CAT))]


def test_each_file_gets_its_own_id_and_metadata(http):
    form = {"ids": '["a", "b", "c"]', "metadata": '[{"n": 1}, {"n": 2}, {"n": 3}]'}
    results = http.post("/images", files=FILES, data=form).json()["results"]
    assert [(x["id"], x["status"]) for x in results] == [
        ("a", "added"),
        ("b", "failed"),
        ("c", "added"),
    ]
    stored = http.get("/images").json()["images"]
    assert [(x["id"], x["name"], x["metadata"]) for x in stored] == [
        ("a", "dog.png", {"n": 1}),
        ("c", "cat.png", {"n": 3}),
    ]


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("ids", ["a", "b"], "number of entries"),
        ("ids", ["a", "b", "a"], "more than once"),
        ("ids", ["a", "b", "../c"], "cannot be an id"),
        ("ids", "abc", "must be a list"),
        ("metadata", [{}], "number of entries"),
        ("metadata", [{}, {}, {"a": {"b": 1}}], "Entry 3"),
    ],
)
def test_a_wrong_list_changes_nothing(http, field, value, cause):
    assert cause in refusal(http.post("/images", files=FILES, data={field: json.dumps(value)}), 422)
    assert http.get("/images").json()["total"] == 0


@pytest.mark.parametrize("url", ["/classify?all=true", "/classify?explain=true", "/embed?rank=2"])
def test_a_batch_answers_as_its_files_would_alone(http, url):
    dog, bad, cat = http.post(url, files=FILES).json()["results"]
    assert (bad["name"], bad["status"]) == ("bad.png", "failed") and "bad.png" in bad["error"]
    for result, name, data in (dog, "dog.png", DOG), (cat, "cat.png", CAT):
        alone = http.post(url, content=data).json()
        assert result == alone | {"name": name, "status": "done", "error": None}


def test_one_file_is_a_batch_too_but_not_beside_another_image(http):
    [result] = http.post("/classify", files=FILES[:1]).json()["results"]
    assert "dog" in names(result["labels"])
    refusal(http.post("/classify", files=[*FILES, ("file", DOG)]), 422)
    refusal(http.post("/embed?id=rex", files=FILES), 422)
