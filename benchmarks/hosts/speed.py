"""How much faster two API hosts index a folder than one, with `small` and a core each.

    docker build --tag codir . && python -m benchmarks.hosts.speed PHOTOS

PostgreSQL and the three Qdrant nodes run on whatever cores the machine has.
"""

import argparse
import time
from pathlib import Path
from statistics import median

from benchmarks.hosts.stack import HOSTS, stack
from benchmarks.printing import show

SETTLE_SECONDS = 8


def rate(http, seconds: float) -> float:
    """Photos are stored in batches, so time runs from one batch's arrival to another's."""

    def next_batch() -> tuple[int, float]:
        before, deadline = http.get("/images?limit=1").json()["total"], time.monotonic() + 60
        while (total := http.get("/images?limit=1").json()["total"]) == before:
            assert time.monotonic() < deadline, "the folder has too few photos"
            time.sleep(0.2)
        return total, time.monotonic()

    time.sleep(SETTLE_SECONDS)
    first, began = next_batch()
    time.sleep(seconds)
    last, ended = next_batch()
    return (last - first) / (ended - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="Enough to last through all the rounds.")
    parser.add_argument("--image", default="codir")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=30)
    args = parser.parse_args()
    folder = {"command": "serve /library", "volumes": [f"{args.photos.resolve()}:/library:ro"]}
    folder |= {"environment": {"CODIR_MODEL": "small"}}
    hosts = {name: folder | {"cpuset": str(core)} for core, name in enumerate(HOSTS)}
    with stack(args.image, hosts) as running:
        running.compose("up", "--detach", "--wait", "--no-build")
        rounds = []
        with running.client(HOSTS[0]) as http:
            for _ in range(args.rounds):
                running.compose("up", "--detach", "--wait", "--no-build", HOSTS[1])
                two = rate(http, args.seconds)
                running.compose("stop", HOSTS[1])
                one = rate(http, args.seconds)
                rounds.append([one, two, two / one])
    show("Photos a second", ["one host", "two hosts", "ratio"], rounds)
    print(f"\nMedian ratio: {median(ratio for *_, ratio in rounds):.2f}")


if __name__ == "__main__":
    main()
