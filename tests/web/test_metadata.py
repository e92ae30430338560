import zipfile

from playwright.sync_api import expect

from tests.gallery.shoots import jpeg, lay_out
from tests.runtime.imaging.files import subject, xmp
from tests.serving import serving, until
from tests.web.actions import button, tile


def test_a_photo_is_rated_and_tagged_a_conflict_settled_and_all_exported(page, bundle, tmp_path):
    root = lay_out(tmp_path / "lib", {"a.jpg": jpeg("dog", xmp=xmp(elements=subject("old")))})
    with serving(tmp_path / "data", bundle, root) as service:
        page.goto(service.url)
        tile(page, "a.jpg").click()
        button(page, "4 stars").click()
        expect(button(page, "4 stars")).to_have_attribute("aria-pressed", "true")
        page.get_by_label("Add a keyword").fill("<b>sea</b>, fjord")
        page.keyboard.press("Enter")
        button(page, "Remove the keyword old").click()
        keywords = page.get_by_role("list", name="Keywords").get_by_role("link")
        expect(keywords).to_have_text(["<b>sea</b>", "fjord"])
        expect(button(page, "Remove the keyword <b>sea</b>")).to_be_focused()
        button(page, "Close the photo").click()

        lay_out(root, {"a.xmp": xmp('xmp:Rating="2"')})
        until(lambda: service.http.get("/conflicts").json()["images"])
        button(page, "Export sidecars…").click()
        page.get_by_role("dialog", name="Export sidecars").get_by_role("link").click()
        button(page, "Yours: 4").click()
        expect(button(page, "Yours: 4")).to_be_hidden()
        button(page, "Close the photo").click()

        button(page, "Export sidecars…").click()
        with page.expect_download() as saved:
            button(page, "Download").click()
        sidecar = zipfile.ZipFile(saved.value.path()).read("a.xmp").decode()
        assert [x for x in (">4<", ">fjord<", ">dog<") if x not in sidecar] == []
