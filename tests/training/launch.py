import socket
import subprocess
import sys
from pathlib import Path

from tests.serving import environment


def torchrun(*arguments):
    """Two CPU processes on loopback. Returns what they printed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    done = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *options.split(), *arguments],
        env=environment(device="cpu") | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
