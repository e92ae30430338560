import csv
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.pictures import encoded
from tests.serving import serving, until
from tests.web.actions import button, heading, store, swipe, tile, tiles
from tests.words import write_words_bundle

NAME = "Zoë's <b>night?"


@pytest.fixture(scope="module")
def service(tmp_path_factory, look_bundle):
    """Twelve empty photos of each scene, which no label describes, and a dog in the snow."""
    files = {
        f"{scene}{seed}.png": encoded(scene=scene, seed=seed)
        for scene in ("night", "grass", "snow")
        for seed in range(12)
    }
    with serving(tmp_path_factory.mktemp("data"), look_bundle) as service:
        store(service, files | {"dog.png": encoded("dog", scene="snow")})
        yield service


def marks(service, name):
    label = service.http.get(f"/labels/{quote(name)}").json()
    return label["yes"], label["no"]


def test_a_label_is_taught_reviewed_by_keyboard_and_deleted(page, service):
    page.goto(service.url)
    for seed in range(5):
        tile(page, f"night{seed}.png").hover()
        tile(page, f"night{seed}.png").locator(".tick").click()
    button(page, "Teach a label…").click()
    page.get_by_role("combobox", name="Label", exact=True).fill(NAME)
    page.keyboard.press("Enter")
    expect(heading(page, f"Does this show “{NAME}”?")).to_be_visible()
    tally, question = page.locator(".review [role=status]").first, page.locator(".question img")
    expect(tally).to_have_text("12 photos so far. Your answers: 5 yes, 0 no.")

    asked = question.get_attribute("alt")
    is_night = asked.startswith("night")
    page.keyboard.press("n" if is_night else "y")  # A slip.
    expect(tally).to_contain_text("5 yes, 1 no" if is_night else "6 yes, 0 no")
    expect(tally).not_to_contain_text("12 photos")
    page.keyboard.press("z")
    expect(question).to_have_attribute("alt", asked)
    expect(tally).to_have_text("12 photos so far. Your answers: 5 yes, 0 no.")
    for _ in range(11):  # Into a second round.
        page.keyboard.press("y" if question.get_attribute("alt").startswith("night") else "n")
    until(lambda: sum(marks(service, NAME)) == 16)

    page.get_by_role("link", name="Done").click()
    expect(tiles(page)).to_have_count(12)
    page.get_by_role("link", name="Labels").click()
    button(page, f"Delete {NAME}").click()
    expect(page.get_by_text("your 16 answers go")).to_be_visible()
    button(page, "Delete").click()
    expect(button(page, f"Delete {NAME}")).to_be_hidden()
    expect(page.locator("main :focus")).to_be_attached()
    assert service.http.get(f"/labels/{quote(NAME)}").status_code == 404


def test_a_key_held_down_answers_for_one_photo(page, service):
    [night] = service.http.get("/images?name=night0.png").json()["images"]
    service.http.put("/labels/dark", json={"yes": [night["id"]]})
    page.goto(f"{service.url}/#review?label=dark")
    question = page.locator(".question img")
    first = question.get_attribute("alt")
    for _ in range(3):
        page.keyboard.down("s")
    page.keyboard.press("z")
    shown = question.get_attribute("alt")
    service.http.delete("/labels/dark")
    assert shown == first


def test_an_unknown_word_and_the_labels_page_lead_to_teaching(phone, service):
    finder = phone.get_by_role("combobox", name="Search your photos")
    phone.goto(f"{service.url}/#photos?must=dog")
    finder.fill("lawn")
    finder.press("Enter")
    expect(phone.get_by_text("“lawn” did not count")).to_be_visible()
    button(phone, "Teach it from your photos…").tap()
    expect(heading(phone, "37 photos")).to_be_visible()
    expect(phone.get_by_text("Select about five photos")).to_be_visible()

    finder.fill("left behind")
    phone.get_by_role("link", name="Labels").tap()
    expect(finder).to_have_value("")
    phone.reload()
    button(phone, "Teach a label").tap()
    for seed in range(5):
        tile(phone, f"grass{seed}.png").tap()
    expect(phone.get_by_text("5 selected")).to_be_visible()
    button(phone, "Teach a label…").tap()
    phone.get_by_role("combobox", name="Label", exact=True).fill("lawn")
    phone.get_by_role("option", name="new label").tap()
    expect(phone.get_by_text("12 photos so far")).to_be_visible()
    until(lambda: service.http.get("/labels/lawn").json()["ready"])

    phone.get_by_role("link", name="Labels").tap()
    with phone.expect_download() as saved:
        button(phone, "Export all as CSV").tap()
    rows = csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines())
    lawns = {row["name"] for row in rows if "lawn" in row["labels"]}
    assert lawns == {f"grass{seed}.png" for seed in range(12)}
    service.http.delete("/labels/lawn")


def test_a_suggestion_is_named_and_reviewed_by_touch(phone, service):
    phone.goto(f"{service.url}/#labels")
    group = phone.locator(".cards > li").first
    group.wait_for()
    shown = group.get_by_role("checkbox").count()
    group.get_by_role("checkbox").first.tap()
    group.get_by_role("combobox").fill("plain")
    phone.get_by_role("option", name="new label").tap()
    group.get_by_role("link", name="Review").tap()
    assert marks(service, "plain") == (shown - 1, 0)
    expect(phone.locator(".question img")).to_be_visible()
    swipe(phone.locator(".question"), -120)
    button(phone, "Yes").tap()
    expect(phone.get_by_text(f"Your answers: {shown} yes, 1 no.")).to_be_visible()
    expect(button(phone, "Undo")).to_be_in_viewport(ratio=1)
    service.http.delete("/labels/plain")


def test_a_label_is_corrected_on_the_photos_own_screen(page, service):
    page.goto(f"{service.url}/#photos?must=dog")
    tile(page, "dog.png").click()
    deny = button(page, "No, it does not show dog")
    deny.click()
    expect(deny).to_have_attribute("aria-pressed", "true")
    expect(tiles(page)).to_have_count(0)
    deny.click()
    expect(tiles(page)).to_have_count(1)
    page.get_by_role("combobox", name="Add a label").fill("Cat")
    page.keyboard.press("Enter")
    expect(button(page, "Yes, it shows cat")).to_have_attribute("aria-pressed", "true")
    [record] = service.http.get("/images?must=cat").json()["images"]
    assert record["marks"] == {"cat": True}


def test_words_are_listed_under_their_parents_and_switched_off_and_on(page, tmp_path, text_bundle):
    with serving(tmp_path / "data", write_words_bundle(text_bundle, tmp_path / "words")) as service:
        files = {"bird.png": encoded("bird", scene="snow"), "dog.png": encoded("dog")}
        ids = store(service, files)
        page.goto(f"{service.url}/#search?id={ids['dog.png']}&add=night")
        expect(tile(page, "bird.png")).to_be_visible()  # No photo has the word, so it only ranks.

        page.get_by_role("link", name="Back to the photos").click()
        side = page.get_by_label("Library")
        expect(heading(side, "Weather and light")).to_be_visible()
        expect(side).not_to_contain_text("night")
        button(side, "Kinds of animal").click()
        expect(button(side, "bird 1")).to_be_hidden()
        button(side, "snow 1").click()
        button(page, "Switch off snow").click()
        expect(heading(page, "2 photos")).to_be_visible()
        expect(side).not_to_contain_text("snow")

        page.get_by_role("link", name="Labels").click()
        button(page, "Switch on snow").click()
        expect(button(page, "Switch on snow")).to_be_hidden()
        until(lambda: service.http.get("/images?must=snow").json()["total"] == 1)
