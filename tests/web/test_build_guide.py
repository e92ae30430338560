"""The guide "Build on codir", run as it is printed, down to its page in a real browser."""

import os
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect

from tests.serving import serving

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/build.md").read_text("utf-8")
STRICT = """set -eo pipefail; curl() { command curl --fail-with-body --noproxy '*' "$@"; }\n"""


def test_its_page_searches_and_shows_previews_but_not_from_an_unlisted_origin(page, tmp_path):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path / "desk")
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as desk:
        threading.Thread(target=desk.serve_forever, args=[0.01], daemon=True).start()
        origin = f"http://localhost:{desk.server_port}"
        with serving(tmp_path / "data", api_key="admin", allowed_origins=origin) as service:
            guide = GUIDE.replace("http://127.0.0.1:8000", service.url)
            _, *steps = re.findall("```sh\n(.*?)```", guide, re.DOTALL)  # The first starts it.
            [program] = re.findall("```python\n(.*?)```", guide, re.DOTALL)
            run = partial(
                subprocess.check_output, cwd=tmp_path, env=os.environ | {"CODIR_API_KEY": "admin"}
            )
            run(["bash", "-c", STRICT + "".join(steps)])
            assert run([sys.executable, "-c", program]).split() == [b"wire-101"]

            def search(address):
                page.goto(address)
                page.get_by_label("Find").fill("a cat")
                page.get_by_role("button").click()

            search(origin)
            first = page.locator("main img").first
            expect(first).to_have_attribute("alt", "wire-101")
            page.wait_for_function("document.images[0].naturalWidth > 100")

            with page.context.new_page() as page, page.expect_event("requestfailed"):
                search(origin.replace("localhost", "127.0.0.1"))
        desk.shutdown()
