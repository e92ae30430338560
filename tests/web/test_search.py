import json
import re
import shutil
import subprocess
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.pictures import OBJECTS, encoded, picture
from tests.serving import serving
from tests.web.actions import chip, choose, drop, has_loaded, paste, search_from, tile, tiles


@pytest.fixture
def query(page, stocked):
    """The page, with the photo of a dog and a chair picked."""
    page.goto(f"{stocked.url}/#photos?must=dog")
    search_from(page, "dog+chair.png")
    expect(page.get_by_role("heading", name="Similar photos")).to_be_visible()
    return page


def swap(page, old, typed):
    chip(page, old).click()
    page.keyboard.type(typed)
    page.keyboard.press("Enter")


def expect_best(page, name):
    expect(tiles(page).first).to_have_attribute("title", name)


def test_a_click_on_dog_turns_it_into_cat_and_results_say_what_changed(query):
    expect(chip(query, "dog")).to_have_text(re.compile(r"dog\d+%"))
    swap(query, "dog", "ca")
    expect(tiles(query)).to_have_count(3)
    expect_best(query, "cat+chair.png")
    expect(tiles(query).first.locator("ins")).to_have_text(["+ cat"])
    expect(tiles(query).first.locator("del")).to_have_text(["dog"])
    expect(tile(query, "cat.png").locator("del")).to_have_text(["dog", "chair"])


def test_a_label_that_the_photo_already_shows_can_replace_another(query):
    swap(query, "dog", "chair")
    expect(chip(query, "dog")).to_have_text("dog→chair")
    expect_best(query, "chair.png")


def test_labels_can_be_removed_added_and_put_back(query):
    query.get_by_role("button", name="Remove dog").click()
    expect_best(query, "chair.png")
    query.get_by_role("button", name="Add", exact=True).click()
    query.get_by_role("option", name="person").click()
    expect_best(query, "cat+chair+person.png")
    for label in "dog", "person":
        query.get_by_role("button", name=f"Undo the change to {label}").click()
    expect(query.get_by_role("heading", name="Similar photos")).to_be_visible()


def test_back_steps_through_searches_and_a_shared_address_repeats_one(query):
    swap(query, "dog", "cat")
    expect(tiles(query)).to_have_count(3)
    shared = query.url
    tile(query, "cat.png").click()
    expect(chip(query, "cat")).to_be_visible()
    query.go_back()
    expect(chip(query, "dog")).to_have_text("dog→cat")
    query.go_back()
    expect(query.get_by_role("heading", name="Similar photos")).to_be_visible()
    query.get_by_role("link", name="Back to the photos").click()
    expect(query.get_by_role("heading", name="2 photos")).to_be_visible()
    friend = query.context.new_page()
    friend.goto(shared)
    expect(tiles(friend)).to_have_count(3)


def test_pointing_at_a_label_lights_up_its_object(query):
    heatmap = query.get_by_role("img", name="Where the model sees")
    expect(heatmap).to_be_hidden()
    for label in "dog", "chair":
        chip(query, label).hover()
        expect(heatmap).to_have_accessible_name(f"Where the model sees {label}")
        shown = Image.open(BytesIO(heatmap.screenshot())).convert("L").resize((96, 96))
        pixels = np.asarray(picture("dog", "chair"))
        is_there = (pixels == OBJECTS[label][1]).all(axis=2)
        assert is_there.flat[np.asarray(shown)[:80].argmax()]  # above the caption
    query.mouse.move(0, 0)
    expect(heatmap).to_be_hidden()


def test_a_swap_needs_no_mouse(query):
    query.get_by_role("button", name="Open").focus()
    query.keyboard.press("Tab")
    expect(query.get_by_role("img", name="Where the model sees")).to_be_visible()
    label = query.locator(":focus span").inner_text()
    query.keyboard.press("Enter")
    query.keyboard.press("ArrowDown")
    second = query.get_by_role("option").nth(1).locator("span").inner_text()
    query.keyboard.press("Enter")
    expect(chip(query, label)).to_have_text(f"{label}→{second}")
    expect(chip(query, label)).to_be_focused()


def test_tab_goes_on_in_the_view_that_a_link_has_opened(page, stocked):
    page.goto(f"{stocked.url}/#photos?must=dog")
    tile(page, "dog.png").press("Enter")
    page.get_by_role("link", name="Find similar").press("Enter")
    expect(chip(page, "dog")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Back to the photos")).to_be_focused()


def test_the_slider_sets_the_context_in_one_step_of_the_history(query):
    slider, automatic = query.get_by_role("slider"), query.get_by_role("button", name="Automatic")
    chosen = slider.input_value()
    with query.expect_request(re.compile(r"/search\?.*context=0.9&")):
        for key in "End", "ArrowLeft", "ArrowLeft":
            slider.press(key)
    query.reload()
    expect(slider).to_have_value("0.9")
    expect(automatic).to_have_attribute("aria-pressed", "false")
    query.go_back()
    expect(automatic).to_have_attribute("aria-pressed", "true")
    expect(slider).to_have_value(chosen)


def test_enter_takes_the_word_typed_and_one_click_leads_from_box_to_box(query):
    query.set_viewport_size({"width": 1000, "height": 480})  # The open box scrolls the panel.
    swap(query, "dog", "hair")
    expect(query.get_by_text("no label like “hair”")).to_be_visible()
    expect(query.get_by_role("option", name="chair")).to_have_attribute("aria-selected", "false")
    chip(query, "chair").click(delay=50)
    expect(query.get_by_role("combobox", name="Replace chair with")).to_be_focused()
    assert "with=" not in query.url


def test_an_edit_starts_at_the_top_and_back_returns_to_the_same_place(query):
    tiles(query).last.scroll_into_view_if_needed()
    expect(tiles(query)).to_have_count(75)
    name = tiles(query).nth(70).get_attribute("title")
    tile(query, name).click()
    expect(chip(query, "bird")).to_be_visible()
    query.go_back()
    expect(chip(query, "dog")).to_be_visible()
    expect(tile(query, name)).to_be_in_viewport()
    query.get_by_role("button", name="Remove dog").click()
    expect(query.get_by_role("heading", name="without dog")).to_be_in_viewport()


def test_warnings_are_in_the_pages_words_and_a_bad_filter_stays_in_reach(query):
    start, notices = query.url, query.locator(".results .notice")
    query.goto(f"{start}&add=cat&remove=person")
    expect(tiles(query)).to_have_count(2)
    expect(notices).to_have_count(0)
    query.goto(f"{start}&replace=person&with=cat")
    expect(notices).to_have_text("This photo does not seem to show “person”.")
    query.goto(f"{start}&add=cat&remove=animal")
    expect(notices.first).to_contain_text("“cat” and “animal” conflict")
    query.goto(f"{start}&where=oops")
    expect(query.get_by_role("alert")).to_contain_text("oops")
    query.get_by_role("link", name="Clear the filter oops").click()
    expect(notices).to_have_count(0)


def test_an_empty_result_says_why_and_offers_the_nearest(query):
    swap(query, "dog", "dining")
    expect(query.get_by_text("None of your photos shows “dining table”.")).to_be_visible()
    expect(query.locator("main")).not_to_contain_text("strict")
    query.get_by_role("link", name="Show the nearest photos anyway").click()
    expect_best(query, "chair.png")


def test_a_dropped_photo_is_searched_by_and_not_stored(query, stocked):
    drop(query, "Search by this photo", "new.png", encoded("dog", "chair", seed=5))
    expect(query.get_by_text("Not in the collection")).to_be_visible()
    swap(query, "dog", "cat")
    expect(tiles(query)).to_have_count(3)
    query.reload()
    expect(query.get_by_text("This search started from a file")).to_be_visible()
    paste(query, "new.png", encoded("dog", "chair", seed=5))
    expect(chip(query, "dog")).to_have_text("dog→cat")
    expect(tiles(query)).to_have_count(3)
    assert stocked.http.get("/images").json()["total"] == 76


def test_a_tiff_gets_its_picture_and_heat_map_and_may_then_be_moved(query, tmp_path):
    file = tmp_path / "scan.tif"
    file.write_bytes(encoded("dog", "chair", seed=5, format="TIFF"))
    with query.expect_file_chooser() as chooser:
        query.get_by_role("button", name="Search by photo").click()
    chooser.value.set_files(file)
    assert has_loaded(query.get_by_alt_text("scan.tif"))
    chip(query, "dog").hover()
    expect(query.get_by_role("img", name="Where the model sees dog")).to_be_visible()
    file.unlink()
    swap(query, "dog", "cat")
    expect(tiles(query)).to_have_count(3)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_curl_command_gives_the_same_hits_whatever_the_file_is_called(query, tmp_path):
    file = tmp_path / "it's $(a); b, c.png"
    file.write_bytes(encoded("dog", "chair", seed=5))
    choose(query, "Search by photo", {file.name: file.read_bytes()})
    expect(query.get_by_text("Not in the collection")).to_be_visible()
    swap(query, "dog", "bird")
    expect(query.get_by_role("heading", name="bird instead of dog")).to_be_visible()
    tiles(query).last.scroll_into_view_if_needed()
    expect(tiles(query)).to_have_count(70)
    query.get_by_role("button", name="Copy as curl").click()
    command = query.get_by_label("Command", exact=True).input_value()
    answer = subprocess.check_output(f"{command} --noproxy '*'", shell=True, cwd=tmp_path)
    shown = tiles(query).evaluate_all("tiles => tiles.map(tile => tile.title)")
    assert [hit["name"] for hit in json.loads(answer)["hits"]] == shown


def test_errors_show_the_services_own_message(page, stocked):
    page.goto(f"{stocked.url}/#search?add=dgo")
    detail = stocked.http.post("/search?add=dgo").json()["detail"]
    expect(page.get_by_role("alert")).to_have_text(detail)


def test_the_search_box_completes_labels(page, stocked):
    page.goto(stocked.url)
    box = page.get_by_role("combobox", name="Find photos by label")
    box.fill("fox")
    expect(page.get_by_text("has no label like")).to_be_visible()
    box.fill("Ch")
    box.press("Enter")
    expect(tiles(page)).to_have_count(4)


def test_with_a_text_side_the_boxes_take_any_words(page, tmp_path, text_bundle):
    names = ["dog+chair", "bird+chair", "bird", "cat+chair"]
    with serving(tmp_path, text_bundle) as service:
        files = [("files", (name, encoded(*name.split("+")))) for name in names]
        service.http.post("/images", files=files)
        page.goto(service.url)
        search_from(page, "dog+chair")
        swap(page, "dog", "hair")
        expect(chip(page, "dog")).to_have_text("dog→hair")
        swap(page, "dog", "bird")
        expect(page.get_by_role("heading", name="bird instead of dog")).to_be_visible()
        expect(tiles(page).first.get_by_alt_text("bird+chair")).to_be_visible()
        expect(page.get_by_text("“bird” is not a label")).to_be_visible()

        page.get_by_role("combobox", name="Search for anything").fill("<b>a bird")
        page.get_by_role("option", name="your words").click()
        expect(page.get_by_role("heading", name="“<b>a bird”")).to_be_visible()
        page.get_by_label("Description").fill("bird")
        page.keyboard.press("Enter")
        expect(tiles(page).first.get_by_alt_text("bird")).to_be_visible()
        page.get_by_label("Description").fill("")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="4 photos")).to_be_visible()
