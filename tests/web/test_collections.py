import re

import pytest
from playwright.sync_api import expect

from tests.pictures import encoded
from tests.serving import serving
from tests.web.actions import button, choose, has_loaded, heading, store, tile, tiles

ADMINISTRATOR = "the-administrators-key"


@pytest.fixture(scope="module")
def service(tmp_path_factory, bundle):
    """A dog in the default collection, and a cat in `acme`. Previews are signed."""
    settings = {"api_key": ADMINISTRATOR, "allowed_origins": "http://localhost:1"}
    with serving(tmp_path_factory.mktemp("data"), bundle, **settings) as service:
        store(service, {"dog.png": encoded("dog")})
        service.http.put("/collections/acme").raise_for_status()
        files = {"files": ("cat.png", encoded("cat"))}
        metadata = {"metadata": '{"keywords": ["embargo"]}'}
        service.http.post("/collections/acme/images", files=files, data=metadata).raise_for_status()
        yield service


def new_key(service, access):
    return service.http.post("/keys", json={"collection": "acme", "access": access}).json()


def unlock(page, key):
    page.get_by_label("API key", exact=True).fill(key)
    page.keyboard.press("Enter")


def test_the_administrator_makes_fills_leaves_and_deletes_a_collection(page, service):
    page.goto(f"{service.url}/#photos?must=dog")
    unlock(page, ADMINISTRATOR)
    expect(tile(page, "dog.png")).to_be_visible()
    button(page, "Collection: default").click()
    button(page, "New collection…").click()
    page.get_by_label("Name", exact=True).fill("desk.2")
    button(page, "Create").click()
    expect(heading(page, "No photos yet")).to_be_visible()
    expect(page.locator("code")).to_have_text("codir index ~/Pictures --collection desk.2")
    page.goto(f"{page.url}#trash")  # The way back has not the other collection's filter.
    expect(page.get_by_role("link", name="Back to the photos")).to_have_attribute("href", "#photos")

    choose(page, "Add photos", {"bird.png": encoded("bird")})
    assert has_loaded(page.locator(".tray img"))
    page.locator(".tray li a").click()
    button(page, "Copy as curl").click()
    expect(page.get_by_label("Command", exact=True)).to_have_value(
        re.compile(r"/collections/desk\.2/search\?")
    )
    button(page, "Done").click()
    assert service.http.get("/images").json()["total"] == 1

    button(page, "Collection: desk.2").click()
    page.get_by_role("link", name="acme 1 photo").click()
    expect(tiles(page)).to_have_attribute("title", "cat.png")
    button(page, "Collection: acme").click()
    button(page, "Delete desk.2").click()
    for typed in "deskX2", "desk.2":
        expect(page.get_by_role("dialog")).to_contain_text("erased with its 1 photo")
        page.get_by_label("Type its name").fill(typed)
        button(page, "Erase").click()
    expect(page.get_by_text("“desk.2” is erased.")).to_be_visible()
    assert not [key for key in page.evaluate("Object.keys(sessionStorage)") if "desk" in key]
    page.goto(f"{service.url}/?collection=desk.2")
    expect(heading(page, "There is no collection “desk.2”")).to_be_visible()


def test_a_key_lands_in_its_collection_and_is_offered_only_what_it_may_do(page, service):
    refused = []
    page.on("response", lambda answer: answer.status == 403 and refused.append(answer.url))
    viewer, writer = page.get_by_role("dialog", name="Photo"), new_key(service, "write")
    page.goto(service.url)
    unlock(page, writer["key"])
    expect(page).to_have_url(f"{service.url}/?collection=acme")
    expect(button(page, "Add photos")).to_be_visible()
    expect(page.get_by_role("link", name="Trash")).to_be_visible()
    expect(page.get_by_role("button", name="Collection")).to_have_count(0)

    service.http.delete(f"/keys/{writer['id']}").raise_for_status()
    unlock(page, new_key(service, "read")["key"])  # The page's next poll asks for it.
    expect(button(page, "Add photos")).to_be_hidden()
    assert has_loaded(tile(page, "cat.png").locator("img"))
    refused.clear()  # The poll that was under way.
    expect(page.get_by_role("link", name=re.compile("Labels|Trash|Duplicates"))).to_have_count(0)
    tile(page, "cat.png").press("Space")
    expect(page.locator(".selection .tools button")).to_have_text(["More like these"])
    button(page, "Stop selecting").click()
    tile(page, "cat.png").click()
    expect(viewer.get_by_role("link", name="embargo")).to_be_visible()
    changes = re.compile("Delete|Edit|Yes|star|Remove|Original")
    expect(viewer.get_by_role("button", name=changes)).to_have_count(0)
    page.goto(f"{service.url}/?collection=acme#tables")
    expect(heading(page, "No table models yet")).to_be_visible()
    page.goto(f"{service.url}/?collection=acme#trash")
    expect(page).to_have_url(re.compile("#photos$"))
    assert refused == []
