"""Under a 2 GB memory cap, huge photos are read and absurd input is refused at once. Linux only.

    python -m benchmarks.memory_cap [--model small]

The cap is RLIMIT_DATA, which counts what a process asks for and not only what it touches. Peak
resident memory is also summed over the service's processes, as a container would count it.
Prints one JSON object, and exits with 1 if a promise is broken.
"""

import argparse
import json
import struct
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import httpx
import psutil
from PIL import Image

from tests.serving import CODIR, serving

CAP = 2 * 10**9
AT_ONCE_SECONDS = 3


def photo(kind: str, mode: str) -> bytes:
    """100 megapixels."""
    small = Image.merge(mode, [Image.effect_noise((125, 80), 60) for _ in mode])
    saved = BytesIO()
    small.resize((12_500, 8_000), Image.Resampling.NEAREST).save(saved, kind, compress_level=1)
    return saved.getvalue()


def bomb(side: int = 30_000) -> bytes:
    """A valid black PNG of 900 megapixels, written without ever being held as pixels."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    rows = zlib.compress(bytes(side * (1 + side // 8)))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )


def two_gigabytes() -> Iterator[bytes]:
    megabyte = bytes(10**6)
    return (megabyte for _ in range(2000))


def peak_mb(pid: int) -> int:
    service = psutil.Process(pid)
    states = [Path(f"/proc/{p.pid}/status").read_text() for p in [service, *service.children(True)]]
    return sum(int(state.partition("VmHWM:")[2].split()[0]) for state in states) // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", default="small")
    args = parser.parse_args()
    jpeg, png, too_many_pixels = photo("JPEG", "RGB"), photo("PNG", "RGBA"), bomb()

    capped = ["prlimit", f"--data={CAP}", *CODIR]
    with (
        tempfile.TemporaryDirectory() as data,
        serving(data, args.model, command=capped) as service,
    ):

        def classify(content: bytes | Iterator[bytes], **headers: str) -> httpx.Response:
            return service.http.post("/classify", content=content, headers=headers)

        def four_at_once() -> httpx.Response:
            with ThreadPoolExecutor(4) as pool:
                return max(pool.map(classify, [png] * 4), key=lambda answer: answer.status_code)

        declared = {"Content-Length": str(2 * 10**9)}
        trials: dict[str, tuple[int, Callable[[], httpx.Response]]] = {
            "900-megapixel PNG": (413, lambda: classify(too_many_pixels)),
            "2 GB body, declared": (413, lambda: classify(two_gigabytes(), **declared)),
            "2 GB body, chunked": (413, lambda: classify(two_gigabytes())),
            "100-megapixel JPEG": (200, lambda: classify(jpeg)),
            "100-megapixel PNG": (200, lambda: service.http.put("/images/big", content=png)),
            "four such PNGs at once": (200, four_at_once),
        }
        figures, kept = {}, True
        for name, (wanted, trial) in trials.items():
            started = time.perf_counter()
            status = trial().status_code
            seconds = time.perf_counter() - started
            peak = peak_mb(service.process.pid)
            figures[name] = {"status": status, "seconds": round(seconds, 2), "peak_mb": peak}
            in_time = wanted == 200 or seconds < AT_ONCE_SECONDS
            kept &= status == wanted and in_time and peak * 2**20 < CAP
    print(json.dumps(figures))
    sys.exit(not kept)


if __name__ == "__main__":
    main()
