import re
import sys
from contextlib import ExitStack
from io import BytesIO

import psutil
import pytest
from PIL import Image

from tests.api.asking import answer_on, begin, refusal, until_queued
from tests.pictures import encoded
from tests.serving import serving

DOG = encoded("dog")


def test_a_body_declared_too_large_is_refused_before_any_of_it_is_sent(guarded):
    with begin(guarded, "/classify", Content_Length=2 * 10**9) as connection:
        status, text = answer_on(connection)
    assert status == 413 and "CODIR_MAX_BYTES" in text


def test_a_body_of_unknown_length_is_refused_before_it_ends(guarded):
    with begin(guarded, "/classify", Transfer_Encoding="chunked") as connection:
        connection.sendall(b"%x\r\n" % 200_001 + bytes(200_001))
        status, text = answer_on(connection)
    assert status == 413 and "CODIR_MAX_BYTES" in text


def test_one_file_too_many_is_refused_before_the_body_ends(guarded):
    part = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\nx\r\n'
    kind = "multipart/form-data; boundary=b"
    with begin(guarded, "/images", Content_Length=100_000, Content_Type=kind) as connection:
        connection.sendall(4 * part)
        status, text = answer_on(connection)
    assert status == 413 and "3 files" in text
    assert guarded.http.post("/images", files=3 * [("files", DOG)]).is_success


def test_too_many_pixels_are_refused(guarded):
    Image.new("L", (101, 100)).save(file := BytesIO(), "PNG")
    assert "pixel" in refusal(guarded.http.post("/classify", content=file.getvalue()), 413)


def test_a_full_queue_says_when_to_return_while_the_probes_still_answer(guarded):
    with (
        begin(guarded, "/classify", Content_Length=len(DOG)) as patient,
        begin(guarded, "/classify", Content_Length=len(DOG)),
    ):
        until_queued(guarded, 2)
        turned_away = guarded.http.post("/classify", content=DOG)
        assert "queue" in refusal(turned_away, 429)
        assert int(turned_away.headers["retry-after"]) > 0
        assert guarded.http.get("/health").is_success and guarded.http.get("/ready").is_success
        patient.sendall(DOG)
        assert answer_on(patient)[0] == 200
    # The client that hung up gave its place back too.
    until_queued(guarded, 0)
    assert "Traceback" not in guarded.log()


def test_searches_that_wait_for_the_index_hold_up_neither_tagging_nor_previews(service):
    preview = service.http.put("/images/rex", content=DOG).json()["preview_url"]
    [engine] = psutil.Process(service.process.pid).children()
    each = psutil.cpu_count() + 4  # More than a pool has threads.
    with ExitStack() as waiting:
        engine.suspend()
        waiting.callback(engine.resume)
        for route, body in each * [("/search", DOG), ("/search?id=rex", b"")]:
            waiting.enter_context(begin(service, route, Content_Length=len(body))).sendall(body)
        until_queued(service, 2 * each)
        assert service.http.post("/classify", content=DOG, timeout=20).is_success
        assert service.http.get(preview, timeout=20).is_success
    until_queued(service, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="limits the file size of another process")
def test_an_upload_whose_last_bytes_find_the_disk_full_gets_a_503(service):
    process, size = psutil.Process(service.process.pid), 2**23
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (size, usual[1]))
    try:
        answer = service.http.post("/classify", content=bytes(size + 10))
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert "TMPDIR" in refusal(answer, 503)
    assert re.search("ERROR .* TMPDIR", service.log())


def test_a_body_that_stops_coming_gets_a_408_and_a_slow_answer_does_not(tmp_path, bundle):
    hurried = "import codir.api.middleware.limits as x, codir.cli; x._SILENCE_SECONDS = 1"
    command = [sys.executable, "-c", f"{hurried}; codir.cli.main()"]
    with serving(tmp_path, bundle, command=command) as service:
        [engine] = psutil.Process(service.process.pid).children()
        with ExitStack() as stalled:
            engine.suspend()
            stalled.callback(engine.resume)
            waiting = begin(service, "/search?add=cat", Content_Length=0)
            until_queued(service, 1)
            with begin(service, "/classify", Content_Length=len(DOG)) as connection:
                connection.sendall(DOG[:10])
                status, text = answer_on(connection)
        assert status == 408 and "Send it again" in text
        with waiting:
            assert answer_on(waiting)[0] == 200
