"""Measuring a service from outside. The clients share its cores, so they are as light as can be."""

import http.client
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import cycle

import httpx
import psutil

from tests.serving import until

CLIENTS = 4


def classify_rate(url, photos, seconds):
    forms = [httpx.Request("POST", url, files={"file": ("photo.jpg", x)}) for x in photos]
    requests = [(form.read(), {"Content-Type": form.headers["Content-Type"]}) for form in forms]

    def client(first):
        with closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection:
            for done, request in enumerate(cycle(requests[first::CLIENTS]), 1):
                connection.request("POST", "/classify", *request)
                answer = connection.getresponse()
                assert answer.read() and answer.status == 200, answer.status
                if time.perf_counter() - began > seconds:
                    return done
        raise ValueError(f"there are fewer than {CLIENTS} photos")

    began = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(client, range(CLIENTS))) / (time.perf_counter() - began)


def resident_mb(pid):
    process = psutil.Process(pid)
    return round(sum(x.memory_info().rss for x in [process, *process.children(True)]) / 1e6)


@contextmanager
def litserve(precision, workers, batch):
    """Yields its address and process id, once every worker is ready."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = ["benchmarks.speed.litserve_app", port, precision, workers, batch]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([sys.executable, "-m", *map(str, arguments)], **quiet)
    url = f"http://127.0.0.1:{port}"
    try:
        with httpx.Client(trust_env=False) as probe:
            until(lambda: _is_healthy(probe, url), 180)
        yield url, process.pid
    finally:
        for started in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                started.kill()
        process.wait()


def _is_healthy(probe, url):
    with suppress(httpx.TransportError):
        return probe.get(f"{url}/health").is_success
