"""Costly metadata never reaches a parser. `benchmarks.metadata_bombs` has the time and memory."""

import struct
from io import BytesIO

import imagecodecs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import IFD, Base

from codir.errors import UnreadableFile
from codir.runtime.imaging import containers, tiff
from codir.runtime.imaging.decoding import FORMATS, decode
from codir.runtime.imaging.metadata import reading, writing
from codir.runtime.imaging.metadata import xmp as packets
from codir.runtime.imaging.metadata.blocks import Blocks
from codir.runtime.imaging.metadata.sidecars import Sidecar
from codir.runtime.imaging.stripping import without_metadata
from tests.runtime.imaging import bombs
from tests.runtime.imaging.files import difference, exif, heic, saved, scene, subject, xmp


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", bombs.PHOTOS)
def test_a_photo_with_costly_metadata_is_read(name):
    data = bombs.PHOTOS[name]()
    assert difference(decode(data, name).image, scene()) < 6
    found = reading.of_photo(BytesIO(data))
    if "XMP" in name and "extended" not in name:
        assert found["rating"] == 4


@pytest.mark.parametrize("name", [name for name in bombs.PHOTOS if name.startswith("PNG, many")])
def test_the_decoder_sees_one_packed_chunk_of_a_kind(name):
    assert len(without_metadata(bombs.PHOTOS[name]())) < 3000


@pytest.mark.parametrize("kind", ["AVIF", "HEIF"])
def test_the_decoder_sees_no_metadata_items(kind):
    data = without_metadata(saved(scene(), kind, exif=exif(Model="X"), xmp=xmp()))
    info = Image.open(BytesIO(data), formats=FORMATS).info
    assert not info.get("exif") and not info.get("xmp")


def test_the_decoder_sees_no_long_tag():
    assert (
        Base.XResolution
        not in Image.open(BytesIO(without_metadata(bombs.tiff_with_long_tag(800)))).tag_v2
    )


@pytest.mark.parametrize(
    ("segments", "boxes"),
    [(210, b""), (0, bombs.brotli_box(b"xml ", b"", zeros=9))],
    ids=["countless segments", "a huge box"],
)
def test_a_repacked_jpeg_with_costly_metadata_is_not_rebuilt(segments, boxes, monkeypatch):
    jpeg = bombs.jpeg(*[b"\xe5" + bytes(60_000)] * segments)
    data = bytes(imagecodecs.jpegxl_encode_jpeg(jpeg, usecontainer=True)) + boxes
    assert b"jbrd" in data
    monkeypatch.setattr(imagecodecs, "jpegxl_decode_jpeg", lambda *_, **__: pytest.fail())
    assert difference(decode(data, "a.jxl").image, scene()) < 6


def test_packed_blocks_are_unpacked_only_so_far():
    for data in (
        bombs.png(bombs.packed_xmp(bytes(40 * bombs.MB))),
        bombs.jpeg_xl(bombs.brotli_box(b"xml ", b"", zeros=40)),
    ):
        blocks = Blocks()
        blocks.find_in_file(BytesIO(data))
        assert 0 < len(blocks.xmp) <= 2 * containers.MAX_UNPACKED


@pytest.mark.parametrize("name", bombs.SIDECARS)
def test_a_costly_sidecar_makes_a_small_tree_and_is_never_written_in_part(name):
    packet = bombs.SIDECARS[name]()
    root = packets.parse(packet, lenient=True)
    assert root is None or root.xpath("count(//*) + count(//@*)") <= packets.MAX_NODES
    sidecar = Sidecar.of(packet, "a.xmp")
    assert not any("haha" in word for word in sidecar.fields.get("keywords") or ())
    if name != "UTF-7":  # Which is only text, when read as UTF-8.
        with pytest.raises(UnreadableFile, match=r"Cannot read .*a\.xmp"):
            writing.edited(sidecar, "a.xmp", writing.Edits(["dog"]), reading.Embedded())


def test_keywords_are_read_after_photoshops_endless_list_of_ancestors():
    bag = "<rdf:Bag>" + "<rdf:li>xmp.did:1</rdf:li>" * 200_000 + "</rdf:Bag>"
    ancestors = f"<photoshop:DocumentAncestors>{bag}</photoshop:DocumentAncestors>"
    assert Sidecar.of(xmp(elements=ancestors + subject("a")), "a.xmp").fields == {"keywords": ["a"]}


def test_a_heic_whose_items_all_claim_the_same_bytes_is_refused():
    data = bytearray(heic(scene((1024, 768)), xmp=bytes(9000)))
    table = data.index(b"iloc") + 12
    for item in range(1, 6):
        struct.pack_into(">I", data, table + 20 * item + 16, len(data))
    with pytest.raises(UnreadableFile, match="overlap"):
        decode(bytes(data), "a.heic")


@given(st.lists(st.integers(0, 65535), min_size=1, max_size=20), st.sampled_from("<>"))
def test_tags_are_read_as_pillow_wrote_them(numbers, order):
    block = Image.Exif()
    block.endian = order
    block[50_000] = tuple(numbers)
    block.get_ifd(IFD.Exif)[Base.LensModel] = "50 mm"
    main = tiff.Directory(BytesIO(block.tobytes()[6:]))
    assert main.numbers(50_000, limit=8) == numbers[:8]
    assert main.children(IFD.Exif)[0].raw(Base.LensModel) == b"50 mm\0"
