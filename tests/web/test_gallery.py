import csv

import pytest
from playwright.sync_api import expect

from tests.pictures import encoded
from tests.serving import serving, until
from tests.web.actions import BIRDS, button, choose, heading, store, swipe, tile, tiles, write

TAKEN = {"dog.png": "2021-06-15T10:00:00", "cat.png": "2023-01-31T23:30:00"}


@pytest.fixture
def library(tmp_path, bundle):
    """A served folder. The cat is in it twice, and only the bird has no date."""
    files = {
        "trips/2021/dog.png": encoded("dog"),
        "trips/bird.png": encoded("bird"),
        "misc/cat.png": encoded("cat"),
        "backup/cat.png": encoded("cat"),
    }
    with serving(tmp_path / "data", bundle, write(tmp_path / "Pictures", files)) as service:
        until(lambda: service.http.get("/indexing").json()["finished_at"])
        for name, taken in TAKEN.items():
            patch = {"metadata": {"taken_at": taken}}
            service.http.patch("/images", params={"name": name}, json=patch).raise_for_status()
        yield service


def test_a_library_is_browsed_by_date_and_folder_and_a_deleted_file_restored(page, library):
    viewer, side = page.get_by_role("dialog", name="Photo"), page.get_by_label("Library")
    page.goto(library.url)
    expect(page.locator(".sections h2")).to_have_text(["January 2023", "June 2021", "No date"])
    expect(button(side, "Pictures 3")).to_be_visible()
    button(side, "dog 1").click()
    expect(button(side, "trips 1")).to_be_visible()
    expect(side.get_by_title("misc")).to_be_hidden()
    button(side, "dog 1").click()
    expect(button(side, "misc 1")).to_be_visible()
    assert len({each.bounding_box()["y"] for each in tiles(page).all()}) == 1  # Short months.

    tile(page, "cat.png").click()
    expect(viewer).to_contain_text("Jan 31, 2023, 11:30")
    expect(viewer.get_by_role("link", name="backup")).to_be_visible()
    with page.expect_download() as saved:
        button(viewer, "Original").click()
    assert saved.value.suggested_filename == "cat.png"
    assert saved.value.path().read_bytes() == encoded("cat")
    viewer.get_by_role("link", name="misc").click()
    expect(tiles(page)).to_have_count(1)

    button(side, "trips 2").click()
    expect(button(side, "2021 1")).to_be_visible()
    expect(button(side, "animal 2")).to_be_visible()
    tile(page, "dog.png").click()
    expect(heading(viewer, "dog.png")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(heading(viewer, "bird.png")).to_be_visible()
    button(viewer, "Delete from the collection").click()
    button(page, "Delete").click()
    expect(heading(viewer, "dog.png")).to_be_visible()
    expect(viewer).to_be_focused()
    button(viewer, "Close the photo").click()
    expect(heading(page, "1 photo")).to_be_visible()
    expect(page.get_by_role("link", name="Clear the filter in trips")).to_be_visible()
    expect(tile(page, "dog.png")).to_be_focused()

    side.get_by_role("link", name="Trash").click()
    button(page, "Restore bird.png").click()
    until(lambda: library.http.get("/images").json()["total"] == 3)
    page.get_by_role("link", name="Back to the photos").click()
    expect(tiles(page)).to_have_count(2)

    library.http.delete("/images", params={"name": "dog.png", "ignore": True})
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(tiles(page)).to_have_count(1)


def test_many_photos_are_selected_edited_exported_and_deleted(page, stocked):
    page.goto(f"{stocked.url}/#photos?must=bird")
    tiles(page).first.focus()
    for key in "Space", "ArrowRight", "ArrowRight", "Shift+Space":
        page.keyboard.press(key)
    expect(page.get_by_text("3 selected")).to_be_visible()
    button(page, "Edit…").click()
    page.get_by_label("Add keywords").fill("frost, yard")
    button(page, "Save").click()
    expect(page.get_by_text("3 photos changed.")).to_be_visible()

    button(page, "Filter…").click()
    page.get_by_label("Taken from").fill("2022-01-01")
    page.get_by_label("Taken until").fill("2021-01-01")
    button(page, "Apply").click()
    assert "before" in page.get_by_label("Taken until").evaluate("box => box.validationMessage")
    page.get_by_label("Taken from").fill("")
    page.get_by_label("Taken until").fill("")
    page.get_by_label("With all of these keywords").fill("yard, frost")
    button(page, "Apply").click()
    expect(heading(page, "3 photos")).to_be_visible()
    expect(button(page, "bird 3")).to_be_visible()
    with page.expect_download() as saved:
        button(page, "Export this list as CSV").click()
    rows = list(csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines()))
    assert len(rows) == 3
    choose(page, "Attach metadata", {"albums.csv": f"id,album\n{rows[0]['id']},winter\n".encode()})
    # The service's first spreadsheet waits for the table libraries to load.
    expect(page.get_by_text("Of 1 row, 1 matched. 1 photo changed.")).to_be_visible(timeout=60_000)
    button(page, "OK").click()

    page.go_back()
    expect(heading(page, "70 photos")).to_be_visible()
    button(page, "Select").click()
    button(page, "Select all").click()
    button(page, "Delete").click()
    button(page.get_by_role("dialog", name="Delete 70 photos"), "Delete").click()
    expect(heading(page, "No photo matches these filters")).to_be_visible()
    expect(page.locator("main :focus")).to_be_visible()
    assert stocked.http.get("/images").json()["total"] == 6
    store(stocked, BIRDS)  # The service is shared.


def test_an_upload_without_a_date_is_found_and_its_deletion_hands_on_the_focus(page, library):
    page.goto(library.url)
    choose(page, "Add photos", {"chair.png": encoded("chair")})
    page.get_by_role("link", name="Show the last added").click()
    expect(tiles(page).first).to_have_attribute("title", "chair.png")
    following = tiles(page).nth(2).get_attribute("title")
    tiles(page).first.press("Space")
    tiles(page).nth(1).press("Space")
    button(page, "Delete").press("Enter")
    button(page.get_by_role("dialog"), "Delete").press("Enter")
    expect(tile(page, following)).to_be_focused()


def test_a_range_too_long_for_one_request_is_changed_whole(page, stocked):
    store(stocked, {f"more{seed}.png": encoded("cat", seed=100 + seed) for seed in range(30)})
    page.goto(stocked.url)
    tiles(page).first.press("Space")
    tiles(page).last.scroll_into_view_if_needed()
    expect(tiles(page)).to_have_count(106)
    tiles(page).last.press("Shift+Space")
    button(page, "Edit…").click()
    page.get_by_label("Rating").select_option("4")
    button(page, "Save").click()
    expect(page.locator("#toast")).to_contain_text("changed")
    rated = stocked.http.get("/images", params={"where": "rating>=4"}).json()["total"]
    stocked.http.delete("/images", params={"name": "more*"})  # The service is shared.
    assert rated == 106


def test_on_a_phone_labels_are_hidden_and_photos_leafed_through_by_touch(phone, stocked):
    phone.goto(stocked.url)
    button(phone, "Folders, labels and more").tap()
    button(phone, "Hide photos with cat").tap()
    expect(heading(phone, "73 photos")).to_be_visible()
    button(phone, "Folders, labels and more").tap()
    tiles(phone).last.scroll_into_view_if_needed()
    expect(tiles(phone)).to_have_count(73)
    before, last = (tiles(phone).nth(index).get_attribute("title") for index in (71, 72))
    tile(phone, last).scroll_into_view_if_needed()
    swipe(tile(phone, last), 0, rest=1000)  # A long press.
    expect(tile(phone, last)).to_be_checked()
    button(phone, "Stop selecting").tap()
    tile(phone, last).tap()
    expect(heading(phone, last)).to_be_visible()
    swipe(phone.locator(".picture"), 120)
    expect(heading(phone, before)).to_be_visible()
    phone.get_by_role("link", name="Find similar").tap()
    expect(heading(phone, "Similar photos")).to_be_visible()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 360
    phone.get_by_role("link", name="Back to the photos").tap()
    expect(tile(phone, before)).to_be_in_viewport()
    expect(heading(phone, "73 photos")).to_be_attached()
