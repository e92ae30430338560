import json
import os
import re
import shutil
import subprocess
import tomllib
from functools import cache
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from codir.settings import Settings

ROOT = Path(__file__).parents[2]


@cache
def compose():
    for command in ["docker", "compose"], ["docker-compose"]:
        if shutil.which(command[0]):
            told = subprocess.run([*command, "version", "--short"], capture_output=True, text=True)
            if told.returncode == 0 and not told.stdout.startswith("1."):
                return command
    pytest.skip("needs Docker Compose 2 or later")


def resolved(*overrides, base="docker-compose.yml", **environment):
    """The services as Compose itself reads them. This needs no Docker engine."""
    files = [base, *(f"docker-compose.{name}.yml" for name in overrides)]
    options = [f"--file={name}" for name in files]
    output = subprocess.check_output(
        [*compose(), *options, f"--env-file={os.devnull}", "config", "--format=json"],
        cwd=ROOT,
        env=os.environ | environment,
    )
    return json.loads(output)["services"]


def test_every_allowed_client_is_within_one_minor_version_of_the_server():
    server = int(
        re.search(r"qdrant/qdrant:v1\.(\d+)", (ROOT / "docker-compose.yml").read_text())[1]
    )
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (client,) = [Requirement(line) for line in dependencies if line.startswith("qdrant-client")]
    allowed = {minor for minor in range(100) if f"1.{minor}.0" in client.specifier}
    assert allowed
    assert allowed <= {server - 1, server, server + 1}


def test_every_variable_given_to_the_service_is_a_setting():
    text = "".join(
        path.read_text() for path in [*ROOT.glob("docker-compose*"), ROOT / "Dockerfile"]
    )
    given = set(re.findall(r" CODIR_(\w+)[:=]", text))
    assert "QDRANT_URL" in given
    assert given <= {name.upper() for name in Settings.model_fields} | {"CACHE_DIR"}


def test_every_setting_reaches_the_service_unless_the_files_settle_it():
    settled = ("DATA_DIR", "CACHE_DIR", "HOST", "PORT", "DEVICE", "DATABASE_URL", "QDRANT_")
    names = [x for x in map(str.upper, Settings.model_fields) if not x.startswith(settled)]
    given = {f"CODIR_{name}": "given" for name in names} | {"HF_ENDPOINT": "http://mirror"}
    assert given.items() <= resolved(**given)["codir"]["environment"].items()


@pytest.mark.parametrize("overrides", [(), ("gpu",), ("cluster",), ("gpu", "cluster")])
def test_only_the_service_is_published_and_photos_are_read_only(overrides):
    services = resolved(*overrides, CODIR_PHOTOS="/srv/photos", CODIR_API_KEY="k")
    assert [name for name, service in services.items() if "ports" in service] == ["codir"]
    codir = services["codir"]
    assert [port["host_ip"] for port in codir["ports"]] == ["127.0.0.1"]
    assert codir["environment"]["CODIR_API_KEY"] == "k"
    binds = [(v["source"], v.get("read_only")) for v in codir["volumes"] if v["type"] == "bind"]
    assert binds == [("/srv/photos", True)]


def test_cluster_nodes_have_their_own_address_and_volume_and_join_the_first():
    nodes = [service for name, service in resolved("cluster").items() if name != "codir"]
    addresses = [node["environment"]["QDRANT_URI"] for node in nodes]
    volumes = [volume["source"] for node in nodes for volume in node["volumes"]]
    assert len(set(addresses)) == len(set(volumes)) == len(volumes) == 3
    joins = [node["environment"].get("QDRANT_BOOTSTRAP") for node in nodes]
    assert joins == [None, addresses[0], addresses[0]]


def test_several_hosts_share_only_the_photos_and_only_the_proxy_is_published():
    services = resolved(base="docker-compose.hosts.yml", POSTGRES_PASSWORD="p@ss/word")
    assert [name for name, service in services.items() if service.get("ports")] == ["proxy"]
    hosts = services["codir-1"], services["codir-2"]
    first, second = ({v["source"]: v["target"] for v in host["volumes"]} for host in hosts)
    assert [first[source] for source in first.keys() & second.keys()] == ["/photos"]
    for host in hosts:
        assert host["environment"]["PGPASSWORD"] == "p@ss/word"
        assert "p@ss" not in host["environment"]["CODIR_DATABASE_URL"]
