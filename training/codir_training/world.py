"""Where a run takes place: its device, and under torchrun its share of the work."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from joblib import cpu_count
from rich.console import Console
from rich.progress import track
from torch import distributed

from codir.errors import Unavailable

T = TypeVar("T")
CPU = torch.device("cpu")


@dataclass(frozen=True)
class World:
    """This process's device, and its rank among all the processes of a run."""

    device: torch.device = CPU
    rank: int = 0
    size: int = 1
    local_rank: int = 0  # Among the processes on this machine, which share a cache.
    local_size: int = 1

    @property
    def loaders(self) -> int:
        """Processes that load batches. On a CPU they would only take cores from the network."""
        return min(12, cpu_count() // self.local_size) if self.device.type == "cuda" else 0

    def autocast(self) -> AbstractContextManager[object]:
        """Return a context that uses bfloat16 if the hardware can. It needs no loss scaling."""
        if self.device.type == "cuda":
            enabled = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            enabled = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled)

    def wait_for_all(self) -> None:
        if self.size > 1:
            distributed.barrier()

    def from_first(self, value: T) -> T:
        """Return the first process's `value`, for all. Machines need not share a disk."""
        holder = [value]
        if self.size > 1:
            distributed.broadcast_object_list(holder)
        return holder[0]

    def say(self, message: str) -> None:
        """Print a message, in the first process only."""
        if self.rank == 0:
            Console(stderr=True).print(message, markup=False, highlight=False, soft_wrap=True)

    def track(self, items: Iterable[T], doing: str, total: int | None = None) -> Iterable[T]:
        """Iterate over `items` under a progress bar, in the first process only."""
        return track(items, doing, total, console=Console(stderr=True), disable=self.rank > 0)


@contextmanager
def join(device: str = "auto") -> Iterator[World]:
    """Yield the world of this process alone, or of all those that torchrun started."""
    on_gpu = device != "cpu" and torch.cuda.is_available()
    if device == "cuda" and not on_gpu:
        raise Unavailable("PyTorch finds no CUDA device here. Use --device cpu.")
    local_rank = int(os.environ.get("LOCAL_RANK", 0))
    chosen = torch.device("cuda", local_rank) if on_gpu else CPU
    if "WORLD_SIZE" not in os.environ:
        yield World(chosen)
        return
    if on_gpu:
        torch.cuda.set_device(chosen)
    # One machine may spend hours filling its cache while the others wait.
    distributed.init_process_group("nccl" if on_gpu else "gloo", timeout=timedelta(days=1))
    try:
        local_size = int(os.environ["LOCAL_WORLD_SIZE"])
        yield World(
            chosen, distributed.get_rank(), distributed.get_world_size(), local_rank, local_size
        )
    finally:
        distributed.destroy_process_group()
