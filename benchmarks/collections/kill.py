"""Kill the service at random moments while collections are made, filled and deleted.

    python -m benchmarks.collections.kill [--kills 50] [--qdrant-url URL [--database-url URL]]

After each restart, every collection must be whole or gone, as the last acknowledged request or the
one in flight left it. No folder, schema or Qdrant collection may belong to one that is gone. Give
it an empty database, and a Qdrant server that nothing else uses meanwhile.
"""

import argparse
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import psycopg

from tests.pictures import encoded
from tests.serving import Service, serving, until

PHOTOS = [("files", (f"{n}.png", encoded("dog", seed=n))) for n in range(3)]
# A collection's life. Each step but the last leaves one thing more.
STEPS = "made", "has a key", "has photos", "gone"


class Customer:
    """Takes one collection through `STEPS`, again and again, one request at a time."""

    def __init__(self, name: str) -> None:
        self.name, self.url = name, f"/collections/{name}"
        self.state, self.acknowledged = "gone", 0

    @property
    def next_state(self) -> str:
        return STEPS[(STEPS.index(self.state) + 1) % len(STEPS)]

    def work_until_cut_off(self, http: httpx.Client) -> None:
        with suppress(httpx.TransportError):
            while True:
                if self.next_state == "made":
                    answer = http.put(self.url)
                elif self.next_state == "has a key":
                    answer = http.post("/keys", json={"collection": self.name, "access": "read"})
                elif self.next_state == "has photos":
                    answer = http.post(f"{self.url}/images", files=PHOTOS)
                else:
                    answer = http.delete(self.url, params={"confirm": self.name})
                answer.raise_for_status()
                self.state, self.acknowledged = self.next_state, self.acknowledged + 1

    def check(self, http: httpx.Client) -> None:
        """Assert that the collection is as acknowledged, or one step further, and works."""
        has_key = any(x["collection"] == self.name for x in http.get("/keys").json()["keys"])
        if http.get(self.url).status_code == 404:
            assert not has_key, f"{self.name} is gone, and its key is not"
            found = "gone"
        else:
            listing = http.get(f"{self.url}/images?where=n!=0").raise_for_status().json()
            assert listing["total"] == http.get(self.url).json()["total"], "the index is off"
            for image in listing["images"]:
                http.get(image["preview_url"]).raise_for_status()
            found = "has photos" if listing["total"] else "has a key" if has_key else "made"
            if self.state == "has photos":
                assert listing["total"] == len(PHOTOS) and has_key, f"{self.name} is not whole"
            elif listing["total"]:  # A batch that was cut off may be stored in part.
                http.post(f"{self.url}/images", files=PHOTOS).raise_for_status()
        assert found in (self.state, self.next_state), f"{self.name} {found}, not {self.state}"
        self.state = found


def stored_ids(service: Service, servers: argparse.Namespace) -> list[set[str]]:
    """Return the ids of the named collections that each store has something of."""
    found = [{path.name for path in service.data_dir.glob("collections/*")}]
    if servers.database_url:
        with psycopg.connect(servers.database_url) as db:
            schemas = db.execute("SELECT nspname FROM pg_namespace WHERE nspname ~ '^codir_'")
            assert not found[0], "a folder was made beside PostgreSQL"
            found = [{name.removeprefix("codir_") for (name,) in schemas}]
    if servers.qdrant_url:
        listed = httpx.get(f"{servers.qdrant_url}/collections", trust_env=False).json()["result"]
        found.append({x["name"].removeprefix("codir-") for x in listed["collections"]})
    return found


def run(data_dir: Path, options: argparse.Namespace) -> int:
    """Return the number of acknowledged steps. Raises AssertionError if anything is amiss."""
    chance, customers = random.Random(0), [Customer(f"customer-{n}") for n in range(3)]
    settings = {"qdrant_url": options.qdrant_url, "database_url": options.database_url}
    for kill in range(options.kills + 1):
        with (
            serving(data_dir, options.model, api_key="k", **settings) as service,
            ThreadPoolExecutor(len(customers)) as pool,
        ):
            if not kill:
                before = stored_ids(service, options)
            for customer in customers:
                customer.check(service.http)
            alive = sum(customer.state != "gone" for customer in customers)

            def is_clean(before: list[set[str]] = before, alive: int = alive) -> bool:
                now = [a - b for a, b in zip(stored_ids(service, options), before, strict=True)]
                return all(ids == now[0] and len(ids) == alive for ids in now)

            until(is_clean, 30)
            if kill == options.kills:
                break
            process = psutil.Process(service.process.pid)
            working = [pool.submit(x.work_until_cut_off, service.http) for x in customers]
            time.sleep(chance.uniform(0.1, options.seconds))
            # In turn: the engine too, as when a container is killed; the service alone.
            for victim in [process, *(process.children() if kill % 2 else [])]:
                with suppress(psutil.NoSuchProcess):
                    victim.kill()
            for customer in working:
                customer.result()
    return sum(customer.acknowledged for customer in customers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=1.5, help="The longest time to a kill.")
    parser.add_argument("--model", default="small")
    parser.add_argument("--qdrant-url")
    parser.add_argument("--database-url")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data_dir:
        steps = run(Path(data_dir), options)
    print(f"{options.kills} kills, {steps:,} steps. Each was whole or gone, and left nothing.")


if __name__ == "__main__":
    main()
