"""CPU time and peak memory of reading files whose metadata is built to be costly.

Each file is read in a process of its own, beside a plain PNG. Linux only.
"""

import argparse
import multiprocessing
import re
import time
import warnings
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from codir.errors import UnreadableFile
from codir.runtime.imaging.decoding import decode
from codir.runtime.imaging.metadata import reading, writing
from codir.runtime.imaging.metadata.sidecars import Sidecar
from tests.runtime.imaging import bombs


def peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def cost(data: bytes, is_photo: bool) -> tuple[float, float]:
    """Return the CPU seconds and the megabytes that reading a photo or sidecar takes."""
    warnings.simplefilter("ignore")
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    memory, start = peak_megabytes(), time.process_time()
    if is_photo:
        reading.of_photo(BytesIO(data))
        decode(data, "photo")
    else:
        sidecar, edits = Sidecar.of(data, "sidecar"), writing.Edits(["dog"], {"title": "Harbour"})
        with suppress(UnreadableFile):
            writing.edited(sidecar, "sidecar", edits, reading.Embedded())
    return time.process_time() - start, peak_megabytes() - memory


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| file | KB | CPU seconds | MB |\n|---|---|---|---|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, make in ({"a plain PNG": bombs.png} | bombs.PHOTOS | bombs.SIDECARS).items():
            data = make()
            seconds, megabytes = pool.apply(cost, (data, name not in bombs.SIDECARS))
            print(
                f"| {name} | {len(data) // 1000:,} | {seconds:.2f} | {megabytes:.0f} |", flush=True
            )


if __name__ == "__main__":
    main()
