"""A client that openapi-python-client makes from the published spec does the main jobs."""

import subprocess
import sys
from importlib import import_module
from io import BytesIO
from pathlib import Path
from pkgutil import walk_packages

import pytest
from PIL import Image

from tests.pictures import encoded

SPEC = Path(__file__).parents[2] / "openapi/openapi.json"
GENERATOR = "openapi-python-client==0.29.1"
FRUIT = "grams,fruit\n" + "".join(
    f"{n},{'lime' if n < 100 else 'apple'}\n" for n in range(50, 150, 5)
)


@pytest.fixture
def client(tmp_path, monkeypatch, service):
    # In an environment of its own, since it needs older libraries than codir does.
    generator = [sys.executable, "-m", "uv", "tool", "run", GENERATOR, "generate"]
    options = ["--path", SPEC, "--meta", "none", "--output-path", tmp_path / "generated"]
    subprocess.run([*generator, *options, "--fail-on-warning"], check=True, capture_output=True)
    monkeypatch.syspath_prepend(tmp_path)
    return import_module("generated").Client(service.url, httpx_args={"trust_env": False})


def test_it_uploads_classifies_swaps_and_predicts(client):
    models, File = import_module("generated.models"), import_module("generated.types").File
    for module in walk_packages(import_module("generated.api").__path__, "generated.api."):
        import_module(module.name)

    def call(operation, *arguments, **options):
        module = import_module(f"generated.api.{operation}")
        answer = module.sync_detailed(*arguments, client=client, **options)
        assert answer.status_code == 200, answer.content
        return answer.parsed

    def file(data, name="photo.png"):
        return File(BytesIO(data), name)

    dog, cat = encoded("dog", "chair"), encoded("cat", "chair")
    call("collection.add_images", body=models.AddImagesBody(files=[file(encoded("bird"))]))
    assert call("collection.put_image", "dog", body=file(dog)).id == "dog"
    form = models.PutImageFilesBody(file=file(cat), metadata='{"album": "pets"}')
    assert call("collection.put_image", "cat", body=form).metadata["album"] == "pets"
    assert Image.open(call("collection.get_preview", "cat").payload).format == "JPEG"

    tags = call("tag_and_search.classify", body=models.ClassifyFilesBody(file=file(dog))).labels
    assert "dog" in {tag.label for tag in tags}
    for photo in {"body": file(dog)}, {"id": "dog"}:
        hits = call("tag_and_search.search", replace=["dog"], with_=["cat"], **photo).hits
        assert [hit.id for hit in hits] == ["cat"]

    notes = b"id,shelf\ncat,12\ndog,3\n"
    for body in file(notes), models.AttachMetadataFilesBody(file=file(notes, "notes.csv")):
        assert call("library.attach_metadata", body=body).matched == 2
    assert call("labels.teach_label", "dog", body=models.TeachLabelBody(no=["cat"])).no == 1

    train, rows = file(FRUIT.encode(), "train.csv"), file(b"grams\n60\n140\n", "rows.csv")
    tables = models.PredictRowsFilesBody(train=train, rows=rows)
    found = call("tables.predict_rows", body=tables, target="fruit").predictions
    assert [row.label for row in found] == ["lime", "apple"]
