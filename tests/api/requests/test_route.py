import json

import pytest

from tests.api.asking import refusal
from tests.api.test_spec import ROOT, operations
from tests.pictures import encoded

DOG, CAT = encoded("dog"), encoded("cat")
OPERATIONS = operations(json.loads((ROOT / "openapi/openapi.json").read_text("utf-8")))
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def test_every_route_refuses_an_unknown_parameter_and_a_single_one_that_comes_twice(http):
    singles = 0
    for method, path, operation in OPERATIONS:
        path = path.format(id="a", name="a", collection="a")
        assert "`nonsense`" in refusal(http.request(method, f"{path}?nonsense=1"), 422)
        for parameter in operation.get("parameters", ()):
            if parameter["in"] == "query" and parameter["schema"].get("type") != "array":
                answer = http.request(method, path, params={parameter["name"]: ["1", "1"]})
                assert f"`{parameter['name']}` takes one value" in refusal(answer, 422)
                singles += 1
    assert singles > 50


def test_every_multipart_field_that_takes_one_value_is_refused_twice(http):
    refused = set()
    for method, path, operation in OPERATIONS:
        form = operation.get("requestBody", {}).get("content", {}).get("multipart/form-data")
        for field, schema in form["schema"]["properties"].items() if form else ():
            if schema["type"] != "array":
                files = 2 * [(field, ("a", b"{}"))]
                answer = http.request(method, path.format(id="a", name="a"), files=files)
                assert f"`{field}` takes one value" in refusal(answer, 422)
                refused.add(field)
    assert refused == {"file", "metadata", "ids", "rows", "train"}


def test_two_metadata_fields_store_nothing(http):
    parts = [("files", DOG), ("metadata", (None, '{"n": 1}'))]
    parts += [("files", CAT), ("metadata", (None, '{"n": 2}'))]
    refusal(http.post("/images", files=parts), 422)
    assert http.get("/images").json()["total"] == 0


def test_a_json_key_that_comes_twice_is_refused(http):
    http.put("/images/a", content=DOG)
    for answer in (
        http.put("/labels/Rex", content='{"yes": ["a"], "yes": []}'),
        http.patch("/images/a", content='{"metadata": {"n": 1, "n": 2}}'),
        http.post("/images", files={"files": CAT}, data={"metadata": '{"n": 1, "n": 2}'}),
    ):
        assert "2 times" in refusal(answer, 422)


@pytest.mark.parametrize("headers", [{}, FORM, {"Content-Type": "text/plain"}])
def test_json_is_read_under_any_type_and_after_a_byte_order_mark(http, headers):
    http.put("/images/a", content=DOG)
    body = '{"metadata": {"é": 1}}'.encode("utf-8-sig")
    assert http.patch("/images/a", content=body, headers=headers).json()["metadata"] == {"é": 1}


def test_json_has_a_limit_of_its_own_but_a_plan_may_be_longer(http):
    assert "1 MB" in refusal(http.put("/labels/Rex", json={"yes": ["a" * 2**20]}), 413)
    assert "16,384" in refusal(http.patch("/images/a", json={"metadata": {"a": "a" * 20_000}}), 413)
    assert http.post("/uploads/plan", json={"paths": 2000 * ["a" * 600]}).is_success


def test_null_removes_a_labels_parent_and_leaving_it_out_does_not(http):
    http.put("/images/a", content=DOG)
    assert http.put("/labels/Rex", json={"yes": ["a"], "parent": "dog"}).json()["parent"] == "dog"
    assert http.put("/labels/Rex").json()["parent"] == "dog"
    assert http.put("/labels/Rex", json={"parent": None}).json()["parent"] is None
