"""Kill the service at random moments during uploads, updates and deletes, and check what is left.

    python -m benchmarks.kill [--kills 20] [--model small] [--qdrant-url URL]

After each restart, every image must be as its last acknowledged request left it, or as the one
request in flight would have. Records, previews, counts and the index must all tell the same.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from itertools import count

import httpx
import psutil
from PIL import Image

from tests.serving import serving, until

CLIENTS = 4


class Client:
    """Writes its own images, one request at a time.

    An image's state is its width and its version, both new with every picture; None is no image.
    """

    def __init__(self, name, seed):
        self.name, self.random = name, random.Random(seed)
        self.states = {}
        self.in_flight = None
        self.acknowledged = 0
        self._versions = (f"{name}-{n}" for n in count())

    def write_until_cut_off(self, http):
        with suppress(httpx.TransportError):
            while True:
                self._write(http)

    def _write(self, http):
        id, version = f"{self.name}-{self.random.randrange(12)}", next(self._versions)
        url, metadata = f"/images/{id}", {"version": version}
        state = self.states.get(id)
        verb = self.random.choice(["PUT", "PATCH", "DELETE"]) if state else "PUT"
        if verb == "PUT":
            state = self.random.randrange(32, 400), version
            file = self._picture(state[0])
            body = {"files": {"file": file}, "data": {"metadata": json.dumps(metadata)}}
        elif verb == "PATCH":
            state, body = (state[0], version), {"json": {"metadata": metadata}}
        else:
            state, body = None, {}
        self.in_flight = id, state
        answer = http.request(verb, url, **body)
        if answer.status_code != 503:  # Which the engine's death may cause, and changes nothing.
            answer.raise_for_status()
            self.states[id] = state
            self.acknowledged += 1
        self.in_flight = None

    def _picture(self, width):
        file = BytesIO()
        Image.frombytes("RGB", (width, 32), self.random.randbytes(width * 96)).save(file, "JPEG")
        return file.getvalue()

    def settle(self, http):
        """Check each image against what was acknowledged, and return those that exist."""
        if self.in_flight and _state(http, self.in_flight[0]) == self.in_flight[1]:
            self.states.update([self.in_flight])
        for id in {*self.states, *(self.in_flight or ())[:1]}:
            found, expected = _state(http, id), self.states.get(id)
            assert found == expected, f"{id} is {found}, but {expected} was acknowledged"
        self.in_flight = None
        return {id: state for id, state in self.states.items() if state}


def _state(http, id):
    answer = http.get(f"/images/{id}")
    if answer.status_code == 404:
        return None
    record = answer.raise_for_status().json()
    preview = Image.open(BytesIO(http.get(record["preview_url"]).content))
    assert preview.width == record["width"], f"{id} has another picture's preview"
    return record["width"], record["metadata"]["version"]


def check(http, clients):
    expected = {id: state for client in clients for id, state in client.settle(http).items()}
    listing = http.get("/images", params={"limit": 1000}).json()
    assert {image["id"] for image in listing["images"]} == {*expected}, "the index lacks images"
    assert listing["total"] == len(expected), "the running count is off"
    # A filter makes the index itself count, points without a record included.
    points = http.get("/images", params={"where": "version!=none"}).json()["total"]
    assert points == len(expected), "the index holds deleted images"
    for id, (_, version) in expected.items():
        images = http.get("/images", params={"where": f"version:{version}"}).json()["images"]
        assert [image["id"] for image in images] == [id], f"the index has an old state of {id}"
    shown = Counter(label["label"] for image in listing["images"] for label in image["labels"])
    counted = {row["label"]: row["count"] for row in http.get("/labels").json()["labels"]}
    assert Counter(counted) == shown, "the label counts are off"


def run(data_dir, model, kills, seed=0, **settings):
    """Returns the number of acknowledged writes. Raises AssertionError if any was lost."""
    chance = random.Random(seed)
    clients = [Client(f"client{n}", seed + n) for n in range(CLIENTS)]

    def acknowledged():
        return sum(client.acknowledged for client in clients)

    for kill in range(kills + 1):
        with serving(data_dir, model, **settings) as service, ThreadPoolExecutor(CLIENTS) as pool:
            check(service.http, clients)
            if kill == kills:
                break
            process, enough = psutil.Process(service.process.pid), acknowledged() + 10
            writers = [pool.submit(c.write_until_cut_off, service.http) for c in clients]
            try:
                until(lambda enough=enough: acknowledged() >= enough)
                time.sleep(chance.uniform(0, 1))
            finally:
                # In turn: the engine too, as when a container is killed; the service alone.
                for victim in [process, *(process.children() if kill % 2 == 0 else [])]:
                    victim.kill()
            for writer in writers:
                writer.result()
    return acknowledged()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--model", default="small")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--qdrant-url", help="A server, on which a collection is left behind.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data_dir:
        writes = run(
            data_dir, options.model, options.kills, options.seed, qdrant_url=options.qdrant_url
        )
    print(f"{options.kills} kills, {writes:,} acknowledged writes, none lost or half-written.")


if __name__ == "__main__":
    main()
