import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from codir.errors import UnreadableFile
from codir.runtime.imaging.metadata.reading import of_sidecar
from codir.runtime.imaging.metadata.sidecars import merged
from codir.runtime.imaging.metadata.xmp import texts
from tests.runtime.imaging.files import subject, xmp

METADATA = {
    "keywords": ["été", "<b> & co"],
    "rating": 4,
    "title": "Harbour",
    "caption": "Two\nlines",
    "taken_at": "2021-06-01T10:20:30",
    "latitude": -33.86,
    "longitude": 151.2,
}
EXISTING = xmp(
    'xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:Exposure2012="+0.35" '
    'crs:Name="two&#10;lines" xmp:Rating="2"',
    subject("Dog", "holiday")
    + "<!-- note --><crs:Look><rdf:Description crs:Amount='1'/></crs:Look>",
)


def keywords(sidecar):
    return texts(etree.fromstring(sidecar), "dc:subject")


def test_what_is_written_reads_back_and_labels_do_not_become_the_users_keywords():
    sidecar = merged(None, "a.xmp", ["dog"], METADATA)
    assert keywords(sidecar) == ["été", "<b> & co", "dog"]
    assert of_sidecar(sidecar) == METADATA


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_existing_sidecar_keeps_all_that_it_held(encoding):
    sidecar = merged(EXISTING.decode().encode(encoding), "a.xmp", ["dog", "cat"], {"rating": 5})
    assert keywords(sidecar) == ["Dog", "holiday", "cat"]
    for kept in b'crs:Name="two&#10;lines" xmp:Rating="2"', b"<!-- note -->", b'crs:Amount="1"':
        assert kept in sidecar


def test_a_second_writing_changes_only_the_labels_that_changed():
    first = merged(EXISTING, "a.xmp", ["dog", "cat"], METADATA)
    assert merged(first, "a.xmp", ["dog", "cat"], METADATA) == first
    assert keywords(merged(first, "a.xmp", ["bird"], {})) == [
        *("Dog", "holiday", "été", "<b> & co"),
        "bird",
    ]


@given(st.lists(st.text("dog<&>]'\"\0\x1b\n é🐕\ufffe", min_size=1), max_size=3))
def test_any_text_stays_text(words):
    root = etree.fromstring(merged(None, "a.xmp", ["dog"], {"keywords": words}))
    assert len(texts(root, "dc:subject")) <= len(words) + 1
    assert "dog" in [word.lower() for word in texts(root, "dc:subject")]


@pytest.mark.parametrize("content", [EXISTING[:-20], b"<html/>"])
def test_a_sidecar_that_cannot_be_read_whole_is_not_replaced(content):
    with pytest.raises(UnreadableFile, match=r"a\.xmp"):
        merged(content, "a.xmp", ["dog"], {})


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
def test_exiftool_reads_it_back(tmp_path):
    (tmp_path / "a.xmp").write_bytes(merged(EXISTING, "a.xmp", ["cat"], METADATA))
    done = subprocess.run(["exiftool", "-json", "-n", tmp_path / "a.xmp"], capture_output=True)
    (tags,) = json.loads(done.stdout)
    assert tags["Subject"] == ["Dog", "holiday", "été", "<b> & co", "cat"]
    assert (tags["Title"], tags["Rating"], tags["GPSLatitude"]) == ("Harbour", 2, -33.86)
    assert "Warning" not in tags
