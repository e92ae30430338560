from urllib.parse import parse_qs

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import pictures
from tests.serving import serving
from tests.web.actions import button, has_loaded, heading, store, tile, tiles

NAMES = ["dog+chair", "cat+chair", "dog", "cat", "bird"]


@pytest.fixture(scope="module")
def service(tmp_path_factory, look_bundle):
    with serving(tmp_path_factory.mktemp("data"), look_bundle) as service:
        store(service, {name: pictures.encoded(*name.split("+")) for name in NAMES})
        yield service


def true_box(name, label):
    return np.array(pictures.box(label, *name.split("+")))


def corners(image, box):
    """Where a box's two corners are on the screen."""
    assert has_loaded(image)
    area = image.bounding_box()
    places = box.reshape(2, 2) * [area["width"], area["height"]] + [area["x"], area["y"]]
    return [{"x": x, "y": y} for x, y in places.tolist()]


def lies_on(outline, image, box):
    """Whether the centre of an outline on the screen is within a box of the picture."""
    area, (first, last) = outline.bounding_box(), corners(image, box)
    x, y = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2
    return first["x"] < x < last["x"] and first["y"] < y < last["y"]


def box_in_address(page):
    page.wait_for_url(lambda url: "box=" in url)
    return [*map(float, parse_qs(page.url.partition("?")[2])["box"][0].split(","))]


def test_a_box_dragged_in_the_large_view_finds_shows_and_swaps_the_thing(page, service):
    image, dog = page.locator(".picture img"), true_box("dog+chair", "dog")
    page.goto(service.url)
    tile(page, "dog+chair").click()
    button(page, "Show where chair is").click()
    expect(page.get_by_role("img", name="Where the model sees chair")).to_be_visible()
    assert lies_on(page.locator(".picture .explained"), image, true_box("dog+chair", "chair"))

    first, last = corners(image, dog)
    page.mouse.move(**first)
    page.mouse.down()
    page.mouse.move(**last, steps=2)
    page.mouse.up()
    assert box_in_address(page) == pytest.approx(dog, abs=0.01)
    page.reload()
    expect(page.get_by_title("Draw another box")).to_have_text("dog")
    expect(tiles(page).first).to_have_attribute("title", "dog")
    tiles(page).first.click()
    found = page.get_by_role("img", name="Where the thing that you asked for is")
    assert lies_on(found, image, true_box("dog", "dog"))
    button(page, "Close the photo").click()

    button(page, "Swap…").click()
    page.get_by_role("option", name="cat").click()
    expect(tiles(page).first).to_have_attribute("title", "cat+chair")
    button(page, "Remove chair").click()  # Another edit leaves the swap as it is.
    expect(
        heading(page, "This photo, but cat instead of what is in the box, without chair")
    ).to_be_visible()
    button(page, "Undo the change to chair").click()
    button(page, "Undo the swap of the box").click()
    button(page, "Take the box away").click()
    expect(heading(page, "Similar photos")).to_be_visible()


def test_by_keyboard_a_labels_box_is_picked_moved_and_taught(page, service):
    def boxes():
        return service.http.get("/images?name=cat%2Bchair").json()["images"][0]["boxes"].get("ours")

    def teach():
        button(page, "Teach…").press("Enter")
        expect(page.get_by_role("combobox", name="Label", exact=True)).to_be_focused()
        page.keyboard.type("ours")
        page.keyboard.press("Enter")
        box = box_in_address(page)
        expect(page.get_by_text("The box is marked as “ours”.")).to_be_visible()
        assert pytest.approx(box) in boxes()
        button(page, "Close").click()
        expect(page.get_by_label("Hits")).not_to_have_attribute("aria-busy", "true")

    page.goto(service.url)
    tile(page, "cat+chair").press("Enter")
    button(page, "Point at a thing").press("Enter")
    for label in "chair", "cat":
        button(page, f"Point at {label}").press("Enter")
        expect(page.get_by_title("Draw another box")).to_have_text(label)
        teach()
        page.get_by_title("Draw another box").press("Enter")
    left, top, right, bottom = box_in_address(page)
    with page.expect_navigation():
        for key in "Shift+ArrowUp", "Shift+ArrowUp", "ArrowDown", "Enter":
            page.keyboard.press(key)
    assert box_in_address(page) == pytest.approx([left, top + 0.04, right, bottom - 0.04], abs=1e-3)
    teach()
    assert len(boxes()) == 2  # The cat's second box took the place of its first.
    service.http.delete("/labels/ours")


def test_on_a_phone_a_finger_draws_the_box(phone, service):
    chair = true_box("dog+chair", "chair")
    phone.goto(service.url)
    tile(phone, "dog+chair").tap()
    button(phone, "Point at a thing").tap()
    expect(phone.get_by_text("Drag a box around a thing")).to_be_visible()
    first, last = corners(phone.locator("figure img"), chair)
    session = phone.context.new_cdp_session(phone)
    for step, points in ("touchStart", [first]), ("touchMove", [last]), ("touchEnd", []):
        session.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": points})
    assert box_in_address(phone) == pytest.approx(chair, abs=0.02)
    expect(tiles(phone).first).to_have_attribute("title", "cat+chair")
    expect(tiles(phone).first).to_be_in_viewport()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 360
