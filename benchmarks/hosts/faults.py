"""Break the several-hosts deployment under traffic, and check every acknowledged write.

    docker build --tag codir . && python -m benchmarks.hosts.faults [--times 10]

It needs Docker on Linux, and touches only containers of its own. The model is the tests' tiny one.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from statistics import median

import httpx

from benchmarks.hosts.stack import HOSTS, NODES, ROOT, Stack, docker, stack
from benchmarks.hosts.traffic import Traffic
from benchmarks.printing import show
from tests.serving import until

AWAY_SECONDS = 8


@contextmanager
def killed(stack: Stack, service: str) -> Iterator[None]:
    container = stack.container(service)
    docker("kill", container)
    yield
    docker("start", container)


@contextmanager
def cut_off(stack: Stack, service: str) -> Iterator[None]:
    container = stack.inspect(service)
    [(network, before)] = container["NetworkSettings"]["Networks"].items()
    docker("network", "disconnect", network, container["Id"])
    yield
    aliases = [f"--alias={name}" for name in before["Aliases"]]
    docker("network", "connect", *aliases, network, container["Id"])


@contextmanager
def stopped(stack: Stack, service: str) -> Iterator[None]:
    container = stack.container(service)
    docker("stop", container)
    yield
    docker("start", container)


# The fault of each turn, and whom it hits.
FAULTS = {
    "an API container is killed": [(killed, host) for host in HOSTS],
    "a Qdrant node is killed": [(killed, node) for node in NODES],
    "a Qdrant node is cut off": [(cut_off, node) for node in NODES],
    "PostgreSQL is restarted": [(stopped, "postgres"), (killed, "postgres")],
}


def wait_until_whole(stack: Stack) -> None:
    """Every host is ready, and every node knows every copy of every shard to be active."""
    hosts = [stack.url(host, 8000) for host in HOSTS]
    nodes = [stack.url(node, 6333) for node in NODES]

    def get(url: str) -> dict:
        return httpx.get(url, timeout=30, trust_env=False).raise_for_status().json()

    def active(node: str) -> bool:
        [only] = get(f"{node}/collections")["result"]["collections"]
        told = get(f"{node}/collections/{only['name']}/cluster")["result"]
        return {x["state"] for x in told["local_shards"] + told["remote_shards"]} == {"Active"}

    def whole() -> bool:
        time.sleep(1)
        with suppress(httpx.HTTPError):
            return all(get(f"{host}/ready") for host in hosts) and all(map(active, nodes))
        return False

    until(whole, 600)


def one_turn(stack: Stack, batch: str, fault, victim: str) -> tuple[Traffic, float]:
    """Also gives the seconds from the fault's end to that of the last failed request."""
    others = [host for host in HOSTS if host != victim]
    started = [stack.inspect(host)["State"]["StartedAt"] for host in others]
    with stack.client() as http:
        traffic = Traffic(http, batch)
        with traffic.running():
            until(lambda: len(traffic.marked) >= 3)
            with fault(stack, victim):
                time.sleep(AWAY_SECONDS)
            back = time.monotonic()
            wait_until_whole(stack)
            enough = len(traffic.marked) + 3
            until(lambda: len(traffic.marked) >= enough)
        wait_until_whole(stack)
    for host in HOSTS:
        with stack.client(host) as http:
            traffic.check(http)
    assert started == [stack.inspect(x)["State"]["StartedAt"] for x in others], "a host restarted"
    return traffic, max([0, *(failure.ended - back for failure in traffic.failures)])


def cause(status: int | None, text: str) -> str:
    named = [server for server in ("PostgreSQL", "Qdrant") if server in text]
    return f"{status or 'no answer'} {' and '.join(named) or ' '.join(text.split())[:90]}"


def rows(stack: Stack, names: list[str], times: int):
    for name in names:
        turns, number = FAULTS[name], [*FAULTS].index(name)
        done = [one_turn(stack, f"f{number}t{n}", *turns[n % len(turns)]) for n in range(times)]
        traffic, recovery = zip(*done, strict=True)
        waits = [wait for x in traffic for wait in x.waits]
        causes = Counter(cause(y.status, y.text) for x in traffic for y in x.failures)
        yield [
            name,
            sum(len(x.stored) + len(x.marked) for x in traffic),
            f"{causes.total()} of {len(waits)}",
            sum(x.stale for x in traffic),
            f"{median(recovery):.1f}, {max(recovery):.1f}",
            f"{max(waits):.1f}",
            dict(causes),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--image", default="codir")
    parser.add_argument("--only", default="", help="Part of a fault's name.")
    args = parser.parse_args()
    tiny = {
        "environment": {"CODIR_MODEL": "/model"},
        "volumes": [f"{ROOT / 'tests/samples/look-bundle'}:/model:ro"],
    }
    with stack(args.image, dict.fromkeys(HOSTS, tiny)) as running:
        running.compose("up", "--detach", "--wait", "--no-build")
        header = ["fault", "writes kept", "failed requests", "stale answers"]
        header += ["seconds to recover: median, most", "longest request", "failures"]
        names = [name for name in FAULTS if args.only in name]
        show(f"Each fault {args.times} times", header, rows(running, names, args.times))
        assert running.password not in running.compose("logs"), "a log has the password"


if __name__ == "__main__":
    main()
