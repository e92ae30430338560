"""A collection whose images got their words by an earlier release's rules."""

from contextlib import closing
from dataclasses import replace

import pytest

from codir import Gallery
from codir.gallery.bundles import WORD_RULES
from codir.gallery.labels import relabelling
from codir.gallery.scheduler import Scheduler
from tests.pictures import encoded
from tests.serving import until

SNOWY = {"dog", "cat", "chair"}


@pytest.fixture
def opened(tmp_path, words_bundle, database_url, server):
    servers = {"database_url": database_url, "qdrant_url": server.url}
    return lambda: Gallery.open(tmp_path / "data", words_bundle, prefetch_text=False, **servers)


@pytest.fixture
def stale(opened, monkeypatch):
    """Photos in snow that say `night` instead. One is in the trash, and no network can run."""
    monkeypatch.setattr(relabelling, "_PAGE_SIZE", 1)
    with opened() as gallery:
        for thing in "dog", "cat", "chair", "person":
            gallery.put(thing, encoded(thing, scene="snow", seed=3), {"album": "trip"})
        assert having(gallery, "snow") == SNOWY | {"person"}
        with gallery.core.write() as records:
            for record in records.after(0, 10):
                analysis = replace(record.content.analysis, labels={"night": 0.9})
                records.save(replace(record, content=replace(record.content, analysis=analysis)))
        gallery.mark("person", {"snow": False, "bird": True})
        gallery.delete("cat")
        with gallery.core.write() as records:
            records.pop_fact(WORD_RULES)
        monkeypatch.setattr(gallery.core.model, "encode_batch", None)
        yield gallery


def having(gallery, label):
    return {image.id for image in gallery.images(must=label).images}


def is_done(gallery):
    return ("relabel", "done") in [(job.kind, job.state) for job in gallery.jobs().jobs]


def test_opening_it_renews_the_words_once_and_keeps_the_users_work(stale, opened):
    with opened() as gallery:
        until(lambda: is_done(gallery))
        gallery.trash.restore("cat")
        assert having(gallery, "snow") == SNOWY and not having(gallery, "night")
        assert (gallery.label("snow").count, gallery.label("night").count) == (3, 0)
        marked = gallery.get("person")
        assert (marked.marks, marked.metadata) == ({"snow": False, "bird": True}, {"album": "trip"})
        assert {x.label for x in marked.labels} == {"person", "bird", "animal"}
        before = gallery.jobs()
    with opened() as gallery:
        assert gallery.jobs() == before


def test_a_service_goes_on_where_the_job_was_cut_short(stale):
    with closing(relabelling.RELABEL.steps(stale.core, None)) as steps:
        next(steps)
    assert having(stale, "snow") == {"dog"}
    with closing(Scheduler(stale.core, [])) as scheduler:
        scheduler.start()
        until(lambda: is_done(stale))
    assert having(stale, "snow") == {"dog", "chair"}


def test_indexing_a_folder_finishes_the_job_for_those_who_run_no_service(stale, tmp_path):
    (tmp_path / "photos").mkdir()
    stale.index(tmp_path / "photos")
    assert having(stale, "snow") == {"dog", "chair"}
