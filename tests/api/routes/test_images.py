from io import BytesIO

import pytest
from PIL import Image

from tests.api.asking import refusal
from tests.pictures import encoded

DOG, CAT = encoded("dog"), encoded("cat")


def upload(http, *files, **data):
    return http.post("/images", files=[("files", file) for file in files], data=data)


def test_a_bad_file_fails_alone_and_results_keep_their_order(http):
    results = upload(http, ("a", DOG), ("notes.txt", b"words"), ("a", CAT), ("b", DOG)).json()
    statuses = [result["status"] for result in results["results"]]
    assert statuses == ["added", "failed", "added", "unchanged"]
    assert "notes.txt" in results["results"][1]["error"]
    assert http.get("/images").json()["total"] == 2


def test_when_every_file_fails_the_problem_carries_the_results(http):
    answer = upload(http, ("notes.txt", b"words"), ("empty.jpg", b""))
    assert "notes.txt" in refusal(answer, 422)
    assert [result["name"] for result in answer.json()["results"]] == ["notes.txt", "empty.jpg"]


@pytest.mark.parametrize(
    "name", ["Käse 🧀.png", '"a"; b.png', "../../x.png", "<b>.png", "a\\b.png"]
)
def test_a_name_is_kept_as_text(http, name):
    image_id = upload(http, (name, DOG)).json()["results"][0]["id"]
    assert http.get(f"/images/{image_id}").json()["name"] == name


def test_metadata_is_stored_patched_and_filtered_on(http):
    http.put("/images/rex", files={"file": DOG}, data={"metadata": '{"album": "trips", "n": 1}'})
    upload(http, ("cat", CAT), metadata='{"album": "home"}')
    patched = http.patch("/images/rex", json={"metadata": {"n": None, "stars": 5}}).json()
    assert patched["metadata"] == {"album": "trips", "stars": 5}
    assert (
        http.put("/images/rex", content=encoded("bird")).json()["metadata"] == patched["metadata"]
    )
    assert [image["id"] for image in http.get("/images?where=stars>4").json()["images"]] == ["rex"]


@pytest.mark.parametrize(
    "body", ["", "{", "[]", '{"name": "x"}', '{"metadata": {"a": NaN}}', '{"metadata": {"a": {}}}']
)
def test_a_patch_that_is_not_flat_metadata_changes_nothing(http, body):
    before = http.put("/images/rex", content=DOG).json()
    refusal(http.patch("/images/rex", content=body), 422)
    assert http.get("/images/rex").json() == before


def test_pages_follow_the_order_added_and_labels_are_counted(http):
    upload(http, *[(str(seed), encoded("dog", seed=seed)) for seed in range(3)], ("cat", CAT))
    first = http.get("/images?must=dog&limit=2").json()
    second = http.get("/images", params={"must": "dog", "cursor": first["next"]}).json()
    assert [image["name"] for image in first["images"] + second["images"]] == ["0", "1", "2"]
    assert (first["total"], second["next"]) == (3, None)
    counts = {label["label"]: label["count"] for label in http.get("/labels").json()["labels"]}
    assert (counts["dog"], counts["animal"], counts["chair"]) == (3, 4, 0)


def test_a_cached_preview_holds_until_its_id_gets_another_picture(http):
    url = http.put("/images/rex", content=DOG).json()["preview_url"]
    preview = http.get(url)
    assert Image.open(BytesIO(preview.content)).format == "JPEG"
    cached = {"If-None-Match": preview.headers["etag"]}
    assert http.get(url, headers=cached).status_code == 304
    http.put("/images/rex", content=CAT)
    assert http.get(url, headers=cached).status_code == 200


def test_a_wrong_verb_is_told_the_right_ones(http):
    assert http.post("/images/rex").headers["allow"] == "PUT, GET, PATCH, DELETE"


def test_a_deleted_image_is_gone_for_every_verb(http):
    http.put("/images/rex", content=DOG)
    assert http.delete("/images/rex").status_code == 204
    for answer in (
        http.get("/images/rex"),
        http.get("/images/rex/preview"),
        http.patch("/images/rex", json={"metadata": {}}),
        http.delete("/images/rex"),
    ):
        assert "rex" in refusal(answer, 404)
