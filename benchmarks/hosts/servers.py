"""PostgreSQL servers and a PgBouncer of our own, on loopback, which end with their block."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from tests.serving import until

# Neither program runs as root.
_USER = "postgres" if os.geteuid() == 0 else None
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def workspace() -> Iterator[Path]:
    """Yield a temporary folder that belongs to the servers' user."""
    with TemporaryDirectory() as folder:
        if _USER:
            shutil.chown(folder, _USER)
        yield Path(folder)


class Server:
    """One PostgreSQL server, from the programs in `binaries`."""

    def __init__(self, binaries: Path, folder: Path) -> None:
        self._binaries, self.folder, self.port = binaries, folder, free_port()
        self.address = f"127.0.0.1:{self.port}"

    def create(self) -> None:
        self._run("initdb", "--no-sync", "--auth=trust", "--username=postgres")
        self.start()

    def follow(self, primary: "Server") -> None:
        """Start anew as a standby of `primary`."""
        shutil.rmtree(self.folder, ignore_errors=True)
        source = f"postgresql://postgres@{primary.address}"
        self._run("pg_basebackup", "-d", source, "-R", "--checkpoint=fast", "--no-sync")
        self.start()

    def start(self) -> None:
        options = (
            f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        )
        self._run("pg_ctl", "start", "-o", options, "-l", f"{self.folder}.log")

    def promote(self) -> None:
        self._run("pg_ctl", "promote")

    def kill(self) -> None:
        if (self.folder / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._binaries / program, *arguments, "-D", self.folder]
        subprocess.run(command, user=_USER, cwd="/", check=True, stdout=subprocess.DEVNULL)


@contextmanager
def pgbouncer(url: str, mode: str = "session") -> Iterator[str]:
    """Yield the URL of a PgBouncer with default limits, in front of the database at `url`."""
    with psycopg.connect(url) as db:
        server = {"host": db.info.host, "port": db.info.port, "dbname": db.info.dbname}
        server |= {"user": db.info.user, "password": db.info.password}
    target, port = " ".join(f"{key}='{x}'" for key, x in server.items() if x), free_port()
    with workspace() as folder:
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\ncodir = {target}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = {mode}\n"
        )
        command = [PGBOUNCER, "--quiet", folder / "pgbouncer.ini"]
        with subprocess.Popen(command, user=_USER) as process:
            try:
                until(lambda: _listens(port))
                yield f"postgresql://codir@127.0.0.1:{port}/codir"
            finally:
                process.kill()


def _listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
