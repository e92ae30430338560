import json
import shutil

from playwright.sync_api import expect

from tests.pictures import encoded
from tests.serving import serving, until
from tests.web.actions import (
    button,
    chip,
    choose,
    drag_in,
    drop,
    drop_folder,
    has_loaded,
    paste,
    tile,
    tiles,
    write,
)

HTML = "<img src=x id=injected><b>bold"


def test_photos_are_added_by_choosing_dropping_and_pasting(page, tmp_path, bundle):
    with serving(tmp_path / "data", bundle) as service:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(service.url)
        expect(page.get_by_role("heading", name="No photos yet")).to_be_visible()
        disk = write(tmp_path / "disk", {"dog.png": encoded("dog"), "notes.jpg": b"not a photo"})
        with page.expect_file_chooser() as chooser:
            button(page, "Add photos").first.click()
        chooser.value.set_files(sorted(disk.iterdir()))
        expect(page.get_by_text("1 photo added, 1 failed")).to_be_visible()
        expect(page.get_by_role("region", name="Uploads")).to_contain_text("not the original")
        expect(page.get_by_text("Cannot read notes.jpg: it is not an image")).to_be_visible()
        drop(page, "Add to the collection", "cat.png", encoded("cat"))
        expect(tiles(page)).to_have_count(2)
        paste(page, "image.png", encoded("cat", "chair"))
        expect(tiles(page)).to_have_count(3)
        expect(page.get_by_role("button", name="cat 2")).to_be_visible()
        assert has_loaded(tile(page, "image.png").locator("img"))

        drag_in(page, "called off.png", b"")
        expect(page.locator(".drop-overlay")).to_be_hidden()
        expect(page.locator(".drop-zone")).to_have_count(2)

        tray = page.get_by_role("region", name="Uploads")
        tile(page, "dog.png").click()
        expect(tray).to_contain_text("Cannot read notes.jpg")
        (disk / "notes.jpg").unlink()
        button(page, "Try again").click()
        expect(tray).to_contain_text("Cannot read notes.jpg: it was moved or changed")
        expect(tray.get_by_role("status")).to_have_text("1 failed")
        page.keyboard.press("Escape")  # The photo first, then the tray.
        expect(page.get_by_role("dialog")).to_be_hidden()
        page.keyboard.press("Escape")
        expect(tray).to_be_hidden()

        trip = {"in/a.jpe": encoded("bird", format="JPEG"), "b.mov": b"film", ".DS_Store": b"junk"}
        drop_folder(page, write(tmp_path / "trip", trip))
        expect(tray).to_contain_text("1 file skipped: 1 .mov.")
        expect(tile(page, "a.jpe")).to_be_visible()
        assert all(url.startswith((service.url, "blob:")) for url in requested)


def test_an_api_key_is_asked_for_once_and_never_enters_an_address(page, tmp_path, bundle):
    # In capitals, the key reaches the service alone: httpx takes such a one only as bytes.
    with serving(tmp_path, bundle, API_KEY="s3cret-é鍵") as service:
        service.http.headers.update({b"Authorization": "Bearer s3cret-é鍵".encode()})
        service.http.post("/images", files={"files": ("dog.png", encoded("dog"))})
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(service.url)
        key = page.get_by_label("API key", exact=True)
        key.fill("wrong")
        key.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("The service refused that key.")
        key.fill("s3cret-é鍵")
        key.press("Enter")
        assert has_loaded(tile(page, "dog.png").locator("img"))

        tile(page, "dog.png").click()
        assert has_loaded(page.get_by_role("dialog").locator("img"))
        page.get_by_role("link", name="Find similar").click()
        page.reload()
        assert has_loaded(page.locator("figure img"))
        page.get_by_role("button", name="Copy as curl").click()
        command = page.get_by_label("Command", exact=True).input_value()
        assert "Bearer $CODIR_API_KEY" in command
        assert "s3cret" not in "".join([command, page.url, *requested])
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Forget the API key").click()
        expect(key).to_be_visible()


def test_html_in_a_file_name_label_or_metadata_stays_text(page, tmp_path, bundle):
    model = shutil.copytree(bundle, tmp_path / "bundle")
    manifest = json.loads((model / "manifest.json").read_text())
    next(label for label in manifest["labels"] if label["name"] == "dog")["name"] = HTML
    (model / "manifest.json").write_text(json.dumps(manifest))

    def expect_as_text(*places):
        for place in places:
            expect(page.locator(place).first).to_contain_text(HTML)
        expect(page.locator("#injected, b")).to_have_count(0)

    with serving(tmp_path / "data", model) as service:
        page.goto(service.url)
        files = {f"{HTML}.png": encoded("dog"), "2.png": encoded("dog", "cat"), HTML: b""}
        choose(page, "Add photos", files)
        expect_as_text(".tray li a", ".tray .failed small", ".side", ".veil")
        first = service.http.get("/images").json()["images"][0]["id"]
        service.http.patch(f"/images/{first}", json={"metadata": {"camera": HTML}})
        button(page, "Close the uploads").click()
        tile(page, f"{HTML}.png").click()
        expect_as_text(".info h1", ".marking li", ".facts")
        page.get_by_role("link", name="Find similar").click()
        chip(page, HTML).hover()
        expect_as_text(".about strong", ".about small", ".chips", ".marks", "figcaption")
        page.get_by_role("search").get_by_role("combobox").fill("<img")
        expect_as_text("[role=option]:last-child")
        page.goto(f"{service.url}/#photos?must=x{HTML}")
        expect_as_text("[role=alert]:visible", ".filters:visible")


def test_indexing_shows_its_progress_its_failures_and_why_it_ended(page, tmp_path, bundle):
    files = {"cat.png": encoded("cat"), "half.png": encoded("bird")[:99], "film.mov": b"film"}
    with serving(tmp_path / "data", bundle, write(tmp_path / "photos", files)) as service:
        until(lambda: service.http.get("/indexing").json()["finished_at"])
        page.clock.install()

        def expect_banner(text, **run):
            """A run is over in a moment, so the page's look at it is set back to its middle."""
            page.unroute_all()
            if run:
                changed = service.http.get("/indexing").json() | {"failed": 0} | run
                page.route("**/indexing", lambda route: route.fulfill(json=changed))
            until(lambda: page.clock.run_for(3000) or text in page.inner_text("#indexing"), 20)

        page.goto(service.url)
        expect_banner(HTML, warnings=[HTML], skipped={})
        expect_banner("1 file could not be read. 1 file skipped: 1 .mov.")
        page.get_by_text("1 file could not be read").click()
        expect(page.get_by_text("half.png: it is damaged or cut short")).to_be_visible()
        page.get_by_role("link", name="Labels").click()
        expect(page.get_by_text("1 file could not be read")).to_be_hidden()
        expect_banner("stopped after 1 of 2 photos. The disk is full.", stopped="The disk is full.")
        expect_banner("Indexing 1 of 2 photos", running=True)
        service.process.terminate()
        service.process.wait()
        expect_banner("Is codir still running? Indexing had reached 1 of 2 photos")
