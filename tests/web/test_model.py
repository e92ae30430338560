"""Sample bundles stand in for the shipped models."""

import json
import shutil
import sys

from playwright.sync_api import expect

from tests.pictures import encoded
from tests.serving import serving
from tests.web.actions import button, choose, heading, search_for, store

SHIPPING_FROM = """
import pathlib, runpy, sys
from codir.runtime.bundle import files
files._PACKAGE = pathlib.Path(sys.argv.pop(1))
runpy.run_module("codir", run_name="__main__")
"""


def copy_as(bundle, folder):
    manifest = shutil.copytree(bundle, folder) / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"name": folder.name}))
    return folder


def shipping_from(folder):
    return [sys.executable, "-c", SHIPPING_FROM, folder]


def test_a_models_new_version_is_offered_until_dismissed_and_moved_to(
    page, tmp_path, text_bundle, region_bundle
):
    copy_as(region_bundle, tmp_path / "models/accurate")
    old = copy_as(text_bundle, tmp_path / "accurate")
    offer = page.get_by_text("codir now ships a better model")
    with serving(tmp_path / "data", old, command=shipping_from(tmp_path)) as service:
        page.goto(f"{service.url}/#labels")
        expect(offer).to_be_visible()
        button(page, "Dismiss").click()
        page.reload()
        expect(heading(page, "Your labels")).to_be_visible()
        expect(offer).to_be_hidden()
        page.evaluate("localStorage.clear()")
        page.reload()
        button(page, "Move to it…").click()
        expect(page.get_by_role("dialog")).to_contain_text("No photo is read again")
        button(page, "Move").click()
        expect(page.get_by_text("has moved to the accurate model")).to_be_visible()
        assert service.http.get("/model").json()["regions"]


def test_a_word_that_does_not_count_leads_to_the_better_model_and_its_cost(
    page, tmp_path, look_bundle, text_bundle
):
    copy_as(text_bundle, tmp_path / "models/accurate")
    old = copy_as(look_bundle, tmp_path / "models/small")
    with serving(tmp_path / "data", old, command=shipping_from(tmp_path)) as service:
        store(service, {"dog.png": encoded("dog")})
        page.goto(service.url)
        choose(page, "Search by photo", {"other.png": encoded("chair", scene="night")})
        expect(page.get_by_text("Nothing is close")).to_be_visible()
        expect(heading(page, "The nearest photos")).to_be_visible()

        search_for(page, "fox")
        page.get_by_role("button", name="Move to the accurate model").click()
        expect(page.get_by_role("dialog")).to_contain_text("372 MB")
        expect(page.get_by_role("dialog")).to_contain_text("You have 1 photo.")
        button(page, "Move").click()
        expect(page.get_by_text("has moved to the accurate model")).to_be_visible()
        assert service.http.get("/model").json()["name"] == "accurate"
