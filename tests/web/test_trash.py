from io import BytesIO

import pytest
from playwright.sync_api import expect

from tests.pictures import encoded, picture
from tests.serving import serving, until
from tests.web.actions import button, has_loaded, heading, store, tile, tiles, write


def jpeg(side):
    file = BytesIO()
    picture("bird", "chair", "person").resize((side, side)).save(file, "JPEG")
    return file.getvalue()


FILES = {
    "trips/dog.png": encoded("dog"),
    "trips/cat.png": encoded("cat", scene="snow"),
    "backup/cat.png": encoded("cat", scene="snow"),
    "misc/large.jpg": jpeg(800),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("Pictures"), FILES)


@pytest.fixture(scope="module")
def running(tmp_path_factory, look_bundle, folder):
    with serving(tmp_path_factory.mktemp("data"), look_bundle, folder) as service:
        yield service


@pytest.fixture
def service(running, folder):
    """The three photos of the served folder, with no upload, and nothing in the trash."""
    http = running.http
    for file in http.get("/ignored").json()["files"]:
        http.delete(f"/ignored/{file['id']}")
    write(folder, {name: data for name, data in FILES.items() if not (folder / name).exists()})
    for photo in photos(running).values():
        if not photo["sources"]:
            http.delete(f"/images/{photo['id']}", params={"permanent": True})
    until(lambda: sum(len(photo["sources"]) for photo in photos(running).values()) == len(FILES))
    until(lambda: not http.get("/indexing").json()["running"])
    http.delete("/trash", params={"all": True}).raise_for_status()
    return running


def photos(service, route="/images"):
    images = service.http.get(route, params={"limit": 1000}).json()["images"]
    return {image["name"]: image for image in images}


def caption(service, name, text):
    patch = {"metadata": {"caption": text}}
    service.http.patch("/images", params={"name": name}, json=patch).raise_for_status()


def confirm(page, name):
    button(page.locator("dialog"), name).click()


def delete_everything_listed(page):
    button(page, "Select").click()
    button(page, "Select all").click()
    button(page, "Delete").click()
    confirm(page, "Delete")


def card(page, name):
    return page.get_by_label("Photos in the trash").get_by_role("listitem").filter(has_text=name)


def test_a_deletion_in_the_viewer_is_undone_by_keyboard_however_late(page, service):
    caption(service, "dog.png", "Rex")
    viewer = page.get_by_role("dialog", name="Photo", exact=True)
    page.clock.install()
    page.goto(service.url)
    tile(page, "dog.png").click()
    button(viewer, "Delete from the collection").click()
    confirm(page, "Delete")
    expect(page.locator("#toast")).to_contain_text("1 photo moved to the trash.")
    expect(heading(viewer, "dog.png")).to_be_hidden()
    page.clock.fast_forward("10:00")
    page.keyboard.press("Control+z")
    expect(heading(viewer, "dog.png")).to_be_visible()
    expect(viewer).to_contain_text("Rex")
    assert photos(service, "/trash") == {}


def test_undo_brings_back_a_selection_of_several_requests_and_survives_a_failure(page, service):
    store(service, {f"{seed}.png": encoded("bird", seed=seed) for seed in range(101)})
    earlier = photos(service)["0.png"]["id"]
    service.http.delete(f"/images/{earlier}")
    page.goto(service.url)
    tiles(page).first.press("Space")
    tiles(page).last.scroll_into_view_if_needed()
    expect(tiles(page)).to_have_count(103)
    tiles(page).last.press("Shift+Space")
    button(page, "Delete").click()
    confirm(page, "Delete")
    expect(heading(page, "No photos yet")).to_be_visible()

    page.route("**/trash/restore?*", lambda route: route.abort(), times=1)
    button(page, "Undo").press("Enter")
    expect(page.locator("#toast")).to_contain_text("The deletion was not undone.")
    page.keyboard.press("Enter")
    expect(heading(page, "103 photos")).to_be_visible()
    assert list(photos(service, "/trash")) == ["0.png"]


def test_a_hit_that_is_deleted_and_brought_back_is_a_hit_again(page, service):
    page.goto(f"{service.url}/#search?id={photos(service)['dog.png']['id']}")
    tile(page, "cat.png").press("Space")
    button(page, "Delete").click()
    confirm(page, "Delete")
    expect(tile(page, "cat.png")).to_be_hidden()
    button(page, "Undo").click()
    expect(tile(page, "cat.png")).to_be_visible()


def test_deleting_a_folder_spares_a_photo_that_also_lies_elsewhere(page, service):
    page.goto(f"{service.url}/#photos?where=folder:trips")
    delete_everything_listed(page)
    expect(page.locator("#toast")).to_contain_text("2 photos deleted from this folder.")
    assert sorted(photos(service)) == ["cat.png", "large.jpg"]
    page.goto(f"{service.url}/#trash")
    expect(card(page, "dog.png")).to_contain_text("Its file is kept out.")
    others = page.get_by_role("region", name="Other files kept out")
    expect(others.locator("strong")).to_have_text(["cat.png"])
    button(page, "Undo").click()
    expect(page.get_by_text("The trash is empty.")).to_be_visible()
    expect(others).to_be_hidden()
    assert len(photos(service)["cat.png"]["sources"]) == 2


def test_the_trash_restores_and_erases_one_photo_or_all(phone, service):
    store(service, {f"{seed}.png": encoded("bird", seed=seed) for seed in range(3)})
    service.http.delete("/images", params={"all": True, "ignore": True})
    store(service, {"again.png": encoded("bird", seed=0)})
    phone.goto(f"{service.url}/#trash")
    expect(card(phone, "1.png")).to_contain_text("Will be erased on")
    assert has_loaded(card(phone, "").first.locator("img"))
    assert phone.evaluate("document.documentElement.scrollWidth") <= 360

    button(phone, "Restore 0.png").tap()
    expect(phone.locator("#toast")).to_contain_text("“0.png” cannot be restored: it was added")
    for name in "0.png", "dog.png":
        # Two quick taps on one spot would be a double tap, which the page ignores.
        button(phone, f"Erase {name}").click()
        confirm(phone, "Erase")
        expect(card(phone, name)).to_be_hidden()
    button(phone, "Let back in: dog.png").tap()
    until(lambda: "dog.png" in photos(service))

    button(phone, "Restore all").tap()
    expect(phone.get_by_label("Include the 2 photos")).to_be_checked()
    phone.get_by_label("Include the 2 photos").uncheck()
    confirm(phone, "Restore")
    expect(phone.get_by_text("2 photos restored.")).to_be_visible()
    expect(card(phone, "").locator("strong")).to_have_count(2)
    button(phone, "Restore all").tap()
    confirm(phone, "Restore")
    expect(phone.get_by_text("The trash is empty.")).to_be_visible()
    assert len(photos(service)) == 6

    service.http.delete("/images", params={"name": "*.png", "ignore": True})
    phone.reload()
    button(phone, "Empty the trash…").tap()
    confirm(phone, "Cancel")
    assert len(photos(service, "/trash")) == 5
    button(phone, "Empty the trash…").tap()
    confirm(phone, "Erase")
    expect(phone.get_by_text("3 photos erased.")).to_be_visible()
    assert sorted(photos(service, "/trash")) == ["cat.png", "dog.png"]


def test_a_photo_deleted_from_the_disk_leaves_the_grid_for_the_trash(page, service, folder):
    page.goto(service.url)
    expect(tiles(page)).to_have_count(3)
    (folder / "trips/dog.png").unlink()
    expect(tiles(page)).to_have_count(2)
    expect(page.locator("#indexing")).to_contain_text("1 photo went to the trash")
    page.get_by_role("link", name="Open the trash").click()
    expect(card(page, "dog.png")).to_contain_text("It comes back with the file.")
    button(page, "Restore dog.png").click()
    expect(page.locator("#toast")).to_contain_text("as a preview until its file is back")
    write(folder, {"trips/dog.png": FILES["trips/dog.png"]})
    until(lambda: photos(service)["dog.png"]["sources"])
    assert service.http.get("/images").json()["total"] == 3


def test_the_copy_that_is_kept_gains_the_others_work_and_a_preview_is_kept_knowingly(page, service):
    store(service, {"upload.jpg": jpeg(1600)})
    caption(service, "upload.jpg", "Market day")
    page.goto(f"{service.url}/#duplicates")
    group = page.locator(".cards > li", has_text="large.jpg")
    expect(group.locator("small")).to_have_text(
        ["800 × 800 · misc", "512 × 512 · only a preview, with no file"]  # noqa: RUF001
    )
    button(page, "Keep only upload.jpg").click()
    expect(page.get_by_role("dialog", name="Keep a preview in place of a file?")).to_be_visible()
    confirm(page, "Cancel")
    button(page, "Keep only large.jpg").click()
    expect(group).to_have_text("Kept large.jpg.")
    assert photos(service)["large.jpg"]["metadata"]["caption"] == "Market day"
    assert list(photos(service, "/trash")) == ["upload.jpg"]

    button(page, "Undo").click()
    button(page, "Keep only upload.jpg").click()
    confirm(page, "Keep the preview")
    expect(page.get_by_text("Kept upload.jpg.")).to_be_visible()
    assert list(photos(service, "/trash")) == ["large.jpg"]
