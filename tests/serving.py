"""Runs the real `codir` command for tests and benchmarks: once, or as a service on a free port."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

CODIR = [sys.executable, "-m", "codir"]


@dataclass
class Service:
    url: str
    http: httpx.Client  # Sends the key, if the service has one.
    process: subprocess.Popen
    data_dir: Path
    log_file: Path

    def log(self):
        return self.log_file.read_text("utf-8")


def environment(**settings):
    """This process's environment, with no CODIR_ settings but those given and the cache.

    A new data folder gets `small`, since a service would download the default model's text tower.
    `model=""` leaves the choice to codir.
    """
    is_local = "data_dir" in settings and not settings.get("database_url")
    is_new = is_local and not Path(settings["data_dir"], "collection.sqlite").exists()
    if is_new and settings.get("model") is None:
        settings["model"] = "small"
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("CODIR_") or name == "CODIR_CACHE_DIR"
    }
    given = {f"CODIR_{name.upper()}": str(v) for name, v in settings.items() if v is not None}
    return kept | given


def codir(*arguments, cwd=None, **settings):
    """Run one command to its end, as in `codir("index", folder, data_dir=data, model=bundle)`."""
    return subprocess.run(
        [*CODIR, *map(str, arguments)],
        env=environment(**settings),
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


def until(condition, seconds=60):
    """Wait for `condition()` to return something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)
    return result


@contextmanager
def serving(data_dir, model=None, folder=None, *, ready=True, command=CODIR, **settings):
    """`codir serve [folder]`, with `settings` such as `api_key="k"` in its environment.

    Waits for /ready unless `ready` is false. At the end it gets SIGTERM, if it still runs.
    """
    settings = {"port": 0, "data_dir": data_dir, "model": model} | settings
    folders = folder if isinstance(folder, list) else [folder] if folder else []
    with tempfile.TemporaryDirectory() as scratch:
        log_file = Path(scratch) / "log"
        with log_file.open("wb") as log:
            process = subprocess.Popen(
                [*command, "serve", *map(str, folders)],
                env=environment(**settings),
                stdout=log,
                stderr=log,
            )

        def while_alive(condition):
            def checked():
                assert process.poll() is None, f"codir serve ended:\n{log_file.read_text('utf-8')}"
                return condition()

            return until(checked, 300)

        try:
            url = while_alive(lambda: re.search(r"Starting at (\S+)\n", log_file.read_text()))[1]
            key = settings.get("api_key")
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as http:
                while_alive(lambda: _answers(http, "/ready" if ready else "/health"))
                yield Service(url, http, process, Path(data_dir), log_file)
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()


def _answers(http, route):
    try:
        return http.get(route).is_success
    except httpx.TransportError:
        return False
