"""Steady uploads, marks and searches, with a record of what was acknowledged and what failed."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

import httpx

from tests.pictures import encoded

MARK = "person"  # No picture shows one, so only a mark can give it.
PAUSE_SECONDS = 0.25


@dataclass(frozen=True)
class Failure:
    began: float
    ended: float
    status: int | None  # None if no answer came.
    text: str


@dataclass
class Traffic:
    """Each write is made once, so one that failed may or may not be there, and no other."""

    http: httpx.Client
    batch: str
    tried: list[str] = field(default_factory=list)
    stored: list[str] = field(default_factory=list)
    marked: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    stale: int = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        done = threading.Event()

        def repeat(step: Callable[[int], None]) -> None:
            for number in count():
                if done.wait(PAUSE_SECONDS):
                    return
                step(number)

        with ThreadPoolExecutor(3) as pool:
            clients = [pool.submit(repeat, x) for x in (self._upload, self._mark, self._search)]
            try:
                yield
            finally:
                done.set()
            for client in clients:
                client.result()

    def check(self, http: httpx.Client) -> None:
        """The records have what was acknowledged, and the index tells the same."""
        answers = {id: http.get(f"/images/{id}") for id in self.tried}
        found = {
            id: x.raise_for_status().json() for id, x in answers.items() if x.status_code != 404
        }
        marked = {id for id, record in found.items() if record["marks"]}
        assert found.keys() >= {*self.stored}, "an acknowledged upload is lost"
        assert marked >= {*self.marked}, "an acknowledged mark is lost"
        assert all(http.get(x["preview_url"]).is_success for x in found.values())
        for params, expected in ({}, {*found}), ({"must": MARK}, marked):
            asked = params | {"where": f"batch:{self.batch}", "limit": 1000}
            listed = http.get("/images", params=asked).raise_for_status().json()
            assert {x["id"] for x in listed["images"]} == expected, "the index differs"
            assert listed["total"] == len(expected), "the index has points without a record"

    def _upload(self, number: int) -> None:
        self.tried.append(id := f"{self.batch}-{number}")
        body = {
            "files": {"file": encoded("dog", seed=random.getrandbits(32))},
            "data": {"metadata": f'{{"batch": "{self.batch}", "own": "{id}"}}'},
        }
        if self._send("PUT", f"/images/{id}", **body):
            self.stored.append(id)

    def _mark(self, _: int) -> None:
        for id in self.stored[len(self.marked) :][:1]:
            if self._send("PATCH", f"/images/{id}", json={"labels": {MARK: True}}):
                self.marked.append(id)

    def _search(self, _: int) -> None:
        """For the latest mark, which any host must see."""
        for id in self.marked[-1:]:
            asked = {"add": MARK, "where": f"own:{id}"}
            if found := self._send("POST", "/search", params=asked):
                self.stale += [hit["id"] for hit in found.json()["hits"]] != [id]

    def _send(self, verb: str, route: str, **request) -> httpx.Response | None:
        began = time.monotonic()
        try:
            answer = self.http.request(verb, route, **request)
            failure = None if answer.is_success else (answer.status_code, answer.text)
        except httpx.TransportError as error:
            failure = None, repr(error)
        self.waits.append(time.monotonic() - began)
        if failure:
            self.failures.append(Failure(began, time.monotonic(), *failure))
        return None if failure else answer
