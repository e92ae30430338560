"""docker-compose.hosts.yml as a project of its own, which is removed with its volumes."""

import json
import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[2]
HOSTS, NODES = ("codir-1", "codir-2"), ("qdrant", "qdrant-2", "qdrant-3")


def docker(*arguments: str, **options) -> str:
    done = subprocess.run(["docker", *arguments], capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"docker {' '.join(arguments)}:\n{done.stderr[-2000:]}")
    return done.stdout.strip()


@dataclass(frozen=True)
class Stack:
    name: str
    password: str
    override: Path

    def compose(self, *arguments: str) -> str:
        files = [f"--file={x}" for x in (ROOT / "docker-compose.hosts.yml", self.override)]
        settings = {"POSTGRES_PASSWORD": self.password, "CODIR_LISTEN": "127.0.0.1:"}
        options = [f"--project-name={self.name}", f"--env-file={os.devnull}", *files]
        return docker("compose", *options, *arguments, env=os.environ | settings)

    def container(self, service: str) -> str:
        return self.compose("ps", "--all", "--quiet", service)

    def inspect(self, service: str) -> dict:
        return json.loads(docker("inspect", self.container(service)))[0]

    def url(self, service: str, port: int) -> str:
        """The container's own address, which only a Linux host reaches."""
        [network] = self.inspect(service)["NetworkSettings"]["Networks"].values()
        return f"http://{network['IPAddress']}:{port}"

    def client(self, service: str = "proxy") -> httpx.Client:
        return httpx.Client(base_url=self.url(service, 8000), timeout=120, trust_env=False)


@contextmanager
def stack(image: str, hosts: dict[str, dict]) -> Iterator[Stack]:
    """`hosts` has what is to be added to each API service. Nothing is started yet."""
    with tempfile.TemporaryDirectory() as folder:
        override, nothing = Path(folder) / "override.json", Path(folder) / "no photos"
        nothing.mkdir(0o755)
        services = {
            name: more
            | {"image": image, "volumes": [f"{nothing}:/photos:ro", *more.get("volumes", [])]}
            for name, more in hosts.items()
        }
        override.write_text(json.dumps({"services": services}))
        made = Stack(f"codir-benchmark-{secrets.token_hex(3)}", secrets.token_hex(12), override)
        try:
            yield made
        finally:
            made.compose("down", "--volumes", "--timeout=1")
