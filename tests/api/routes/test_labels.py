from urllib.parse import quote

from tests.api.asking import names, refusal
from tests.pictures import encoded
from tests.serving import until


def test_a_label_is_taught_reviewed_corrected_and_deleted(http):
    for seed, thing in enumerate(["dog", "dog", "dog", "cat", "bird"]):
        http.put(f"/images/{thing}{seed}", content=encoded(thing, seed=seed))
    name = 'Zoë\'s "Rex" <3 100%?'
    route = f"/labels/{quote(name)}"
    assert http.put(route, json={"yes": ["dog0", "dog1"]}).json()["label"] == name
    label = until(lambda: (x := http.get(route).json())["ready"] and x)
    assert (label["origin"], label["count"], label["yes"]) == ("taught", 3, 2)
    asked = http.get(f"{route}/review").json()["images"]
    assert {image["id"] for image in asked} == {"dog2", "cat3", "bird4"}

    record = http.patch("/images/dog2", json={"labels": {name: False}, "metadata": {"a": 1}}).json()
    assert (record["marks"], record["metadata"]) == ({name: False}, {"a": 1})
    swap = http.post("/search", params={"id": "cat3", "replace": "cat", "with": name}).json()
    assert {hit["id"] for hit in swap["hits"]} == {"dog0", "dog1"}

    assert http.delete(route).status_code == 204
    assert name not in names(http.get("/images/dog0").json()["labels"])
    refusal(http.get(route), 404)


def test_wrong_requests_name_their_cause(http):
    http.put("/images/a", content=encoded("dog"))
    for route in "/labels/", "/labels/a%2Fb":
        assert "name" in refusal(http.put(route, json={"yes": ["a"]}), 422)
    assert "`yess`" in refusal(http.put("/labels/Rex", json={"yess": ["a"]}), 422)
    assert "a form came" in refusal(http.put("/labels/dog", files={"yes": (None, "a")}), 422)
    assert "unicorn" in refusal(http.patch("/images/a", json={"labels": {"unicorn": True}}), 422)
    assert "model's own" in refusal(http.delete("/labels/dog"), 422)


def test_duplicates_are_found_in_the_background(http):
    for format in "PNG", "JPEG":
        http.put(f"/images/{format}", content=encoded("dog", format=format))
    found = until(lambda: (x := http.get("/duplicates").json())["ready"] and x)
    assert [[x["id"] for x in group["images"]] for group in found["groups"]] == [["PNG", "JPEG"]]
