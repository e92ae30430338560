import json
import shutil

from playwright.sync_api import expect

from tests.pictures import encoded
from tests.serving import serving, until
from tests.web.actions import chip, choose, drop, has_loaded, paste, tile, tiles

HTML = "<img src=x id=injected><b>bold"


def test_photos_are_added_by_choosing_dropping_and_pasting_and_removed(page, tmp_path, bundle):
    with serving(tmp_path, bundle) as service:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(service.url)
        expect(page.get_by_role("heading", name="No photos yet")).to_be_visible()
        choose(page, "Add photos", {"dog.png": encoded("dog"), "notes.jpg": b"not a photo"})
        expect(page.get_by_text("1 photo added, 1 failed")).to_be_visible()
        expect(page.get_by_text("Cannot read notes.jpg: it is not an image")).to_be_visible()
        drop(page, "Add to the collection", "cat.png", encoded("cat"))
        expect(tiles(page)).to_have_count(2)
        paste(page, "image.png", encoded("cat", "chair"))
        expect(tiles(page)).to_have_count(3)
        expect(page.get_by_role("button", name="cat 2")).to_be_visible()
        assert has_loaded(tile(page, "image.png").locator("img"))

        tile(page, "dog.png").click()
        page.get_by_role("button", name="Remove from the collection").click()
        page.get_by_role("button", name="Remove", exact=True).click()
        expect(page.get_by_role("heading", name="2 photos")).to_be_visible()
        expect(tiles(page)).to_have_count(2)
        assert all(url.startswith((service.url, "blob:")) for url in requested)


def test_an_api_key_is_asked_for_once_and_never_enters_an_address(page, tmp_path, bundle):
    with serving(tmp_path, bundle, api_key="s3cret") as service:
        service.http.post("/images", files={"files": ("dog.png", encoded("dog"))})
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(service.url)
        key = page.get_by_label("API key", exact=True)
        key.fill("wrong")
        key.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("The service refused that key.")
        key.fill("s3cret")
        key.press("Enter")
        assert has_loaded(tile(page, "dog.png").locator("img"))

        tile(page, "dog.png").click()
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
        expect_as_text(".tray a", ".tray .failed small", ".side", ".veil")
        first = service.http.get("/images").json()["images"][0]["id"]
        service.http.patch(f"/images/{first}", json={"metadata": {"camera": HTML}})
        tile(page, f"{HTML}.png").click()
        chip(page, HTML).hover()
        expect_as_text(".about strong", ".about small", ".chips", ".marks", "figcaption")
        page.get_by_role("search").get_by_role("combobox").fill("<img")
        expect_as_text("[role=option]")
        page.goto(f"{service.url}/#photos?must=x{HTML}")
        expect_as_text("[role=alert]", "#photos .filters")


def test_indexing_shows_its_progress_its_failures_and_its_folders(page, tmp_path, bundle):
    folder = tmp_path / "photos"
    for name, data in {
        "home/cat.png": encoded("cat"),
        "trip/dog.png": encoded("dog"),
        "trip/half.png": encoded("bird")[:99],
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    with serving(tmp_path / "data", bundle, folder) as service:
        until(lambda: service.http.get("/indexing").json()["failed"])
        # The run is over in a moment, so the page's first look is set back to its middle.
        midway = service.http.get("/indexing").json() | {"running": True, "added": 1, "failed": 0}
        page.route("**/indexing", lambda route: route.fulfill(json=midway), times=1)
        page.goto(service.url)
        expect(page.get_by_text("Indexing 1 of 3 photos")).to_be_visible()
        page.get_by_text("1 file could not be read").click()
        expect(page.get_by_text("half.png: it is damaged or cut short")).to_be_visible()

        page.get_by_role("button", name="Date, folder").click()
        page.get_by_label("Folder", exact=True).fill("trip")
        page.get_by_role("button", name="Apply").click()
        expect(tiles(page)).to_have_count(1)
        expect(tile(page, "dog.png")).to_be_visible()
