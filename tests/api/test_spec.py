import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.pictures import encoded

ROOT = Path(__file__).parents[2]
ADDRESS = "http://127.0.0.1:8000"


@pytest.fixture
def spec(http):
    return http.get("/openapi.json").json()


def operations(spec):
    """In the reference's order, but deleting last, and without the twins under a collection."""
    listed = [
        (method, path, op) for path, ops in spec["paths"].items() for method, op in ops.items()
    ]
    listed = [entry for entry in listed if not entry[1].startswith("/collections/{collection}/")]
    return sorted(listed, key=lambda entry: entry[0] == "delete")


def test_the_published_spec_is_current(spec):
    published = json.loads((ROOT / "openapi/openapi.json").read_text("utf-8"))
    assert published == spec, "run: python -m codir.api > openapi/openapi.json"


def test_the_reference_loads_everything_from_the_service(http):
    links = re.findall(r'(?:src|href)="([^"]+)"', http.get("/docs").text)
    assert len(links) >= 2
    assert all(re.match("/[^/]", link) and http.get(link).is_success for link in links)


@pytest.mark.parametrize("source", ["/docs", "docs/api.md"])
def test_the_curl_examples_run_as_they_stand(service, spec, tmp_path, source):
    (tmp_path / "photo.jpg").write_bytes(encoded("dog", format="JPEG"))
    descriptions = "\n".join(op.get("description", "") for *_, op in operations(spec))
    text = descriptions if source == "/docs" else (ROOT / source).read_text("utf-8")
    examples = "".join(re.findall("```sh\n(.*?)```", text, re.DOTALL))
    assert examples.count("curl") >= 4
    strict = """set -ex; curl() { command curl --fail-with-body --noproxy '*' "$@"; }\n"""
    script = strict + examples.replace(ADDRESS, service.url)
    result = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-1000:] + result.stdout[-1000:]


def test_the_reference_forms_succeed_as_they_are_filled_in(http, spec):
    """With a photo chosen wherever a form asks for a file."""
    # No example chooses what to change in bulk, and an upload has no file.
    refused = {("patch", "/images"): 422, ("delete", "/images"): 422}
    refused |= {("get", "/images/{id}/original"): 404, ("delete", "/ignored/{id}"): 404}
    refused |= {("post", "/metadata"): 415}  # It takes no photo.
    # Nor does one choose a table's target, or a model to move to.
    refused |= {("post", "/tabular/ifl-predict"): 422, ("put", "/model"): 422}
    refused |= {("post", "/tabular/evaluate"): 422}
    # Or a copy to keep, or what to erase. The photo is not yet in the trash when that is read.
    refused |= {("post", "/duplicates/keep"): 422, ("post", "/trash/restore"): 422}
    refused |= {("delete", "/trash"): 422, ("get", "/trash/{id}/preview"): 404}
    refused |= {("post", "/keys"): 422, ("delete", "/keys/{id}"): 404}  # This service has no key.
    for method, path, operation in operations(spec):
        filled = {"path": {}, "query": {}}
        for parameter in operation.get("parameters", ()):
            for example in parameter.get("examples", {}).values():
                filled[parameter["in"]][parameter["name"]] = example["value"]
        content, body = operation.get("requestBody", {}).get("content", {}), {}
        if as_json := content.get("application/json"):
            model = as_json["schema"].get("$ref", "").rpartition("/")[2]
            [example] = spec["components"]["schemas"].get(model, {}).get("examples", [{}])
            body = {"json": as_json.get("example", example)}
        elif form := content.get("multipart/form-data"):
            (field, _), *others = form["schema"]["properties"].items()
            body = {"files": {field: encoded("dog")}}
            body["data"] = {
                name: schema["examples"][0] for name, schema in others if name != "files"
            }
        answer = http.request(method, path.format(**filled["path"]), params=filled["query"], **body)
        as_expected = answer.status_code == refused.get((method, path))
        assert answer.is_success or as_expected, f"{method} {path}: {answer.text}"
