import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import httpx
import pytest
from fastapi import Request
from hypothesis import given
from hypothesis import strategies as st

from codir.api.requests.body import FileForm
from tests.api.asking import refusal
from tests.pictures import encoded

DOG = encoded("dog")
NAMES = st.text(st.characters(exclude_categories=["C"], exclude_characters="%\\"), min_size=1)
CONTENTS = st.lists(st.sampled_from([b"\r\n", b"--", b"\r\n--", b"x", b"\0"])).map(b"".join)


@given(st.lists(st.tuples(NAMES, CONTENTS), min_size=1, max_size=4), st.integers(1, 200))
def test_files_come_out_as_they_went_in_however_the_stream_is_cut(files, step):
    sent = httpx.Request("POST", "/", files=[("files", file) for file in files])
    body = sent.read()
    chunks = [body[start : start + step] for start in range(0, len(body), step)]

    async def receive():
        return {"type": "http.request", "body": chunks.pop(0), "more_body": bool(chunks)}

    async def parts():
        app = SimpleNamespace(state=SimpleNamespace(settings=SimpleNamespace(max_files=4)))
        headers = [(name.lower(), value) for name, value in sent.headers.raw]
        request = Request({"type": "http", "headers": headers, "app": app}, receive)
        async with asynccontextmanager(FileForm({"files": {"type": "array"}}, {}))(request) as got:
            return [(part.name, part.read()) for part in got.files("files")]

    assert asyncio.run(parts()) == files


def test_a_batch_too_large_for_memory_is_read_back_from_disk(http):
    files = [("files", (x, encoded(x) + bytes(700_000))) for x in ("dog", "cat", "bird")]
    for result in http.post("/images", files=files).json()["results"]:
        assert result["name"] in {label["label"] for label in result["labels"]}


def test_a_multipart_body_cut_short_stores_nothing(http):
    whole = httpx.Request("POST", "/", files=[("files", ("a", DOG)), ("files", ("b", DOG))])
    headers = {"Content-Type": whole.headers["content-type"]}
    answer = http.post("/images", content=whole.read()[:-60], headers=headers)
    assert "cut short" in refusal(answer, 422)
    assert http.get("/images").json()["total"] == 0


def test_a_wrong_field_is_told_the_right_one(http):
    assert "takes `files`" in refusal(http.post("/images", files={"file": DOG}), 422)
    assert "takes `file`" in refusal(http.post("/search?add=cat", files={"image": DOG}), 422)


def test_a_file_input_left_blank_is_no_image(http):
    assert http.post("/search?add=cat", files={"file": ("", b"")}).is_success


@pytest.mark.parametrize(
    "kind", ["image/jpeg", "application/octet-stream", "application/x-www-form-urlencoded"]
)
def test_an_empty_body_that_is_sent_as_an_image_is_an_empty_file(http, kind):
    route, headers = "/search?replace=dog&with=cat", {"Content-Type": kind}
    assert "empty" in refusal(http.post(route, files={"file": ("a.jpg", b"")}), 415)
    assert "empty" in refusal(http.post(route, headers=headers), 415)
    http.put("/images/a", content=DOG)
    assert http.post(route).is_success and http.post(f"{route}&id=a", headers=headers).is_success
