"""XMP, inside a photo or in a sidecar."""

import re
from itertools import islice
from typing import TypeAlias

from lxml import etree

from codir.runtime.imaging.containers import MAX_BYTES
from codir.runtime.imaging.metadata import values
from codir.runtime.imaging.metadata.values import Fields

NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "codir": "urn:codir:xmp:1/",
}
# The keywords that codir added, which are the model's words and not the user's.
ADDED = "codir:AddedKeywords"
# Those that codir copied from the photo. Until they are edited here, the photo's own count.
COPIED = "codir:CopiedKeywords"
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"

# Each node of a parsed tree takes up to 300 bytes, and needs one of these characters.
_NODE = re.compile(b"[<=&]")
MAX_NODES = 100_000
# A DTD, or an encoding such as UTF-7, makes nodes without them. Only so small a packet may use one.
_SMALL = 2**18
_MAX_DESCRIPTIONS = 1000

Element: TypeAlias = etree._Element


def qualified(name: str) -> str:
    """Return a name such as `dc:title` in lxml's form, `{namespace}title`."""
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def parsable_length(packet: bytes) -> int:
    """Return how many of a packet's bytes can be parsed in bounded time and memory."""
    if b"<!DOCTYPE" in packet:
        return min(len(packet), _SMALL)
    excess = next(islice(_NODE.finditer(packet, 0, MAX_BYTES), MAX_NODES, None), None)
    return packet.rfind(b"<", 0, excess.end()) if excess else min(len(packet), MAX_BYTES)


def parse(packet: bytes, *, lenient: bool) -> Element | None:
    """Return the root of a packet's parsable start. No entity is expanded, and nothing fetched."""
    packet = packet[: max(0, parsable_length(packet))]
    encoding = "utf-8" if len(packet) > _SMALL else None
    parser = etree.XMLParser(
        encoding=encoding, recover=lenient, resolve_entities=False, no_network=True
    )
    return etree.fromstring(packet, parser)


def descriptions(root: Element) -> list[Element]:
    """Return the photo's own `rdf:Description`s. Those deeper down tell of a face or an edit."""
    graphs = islice(root.iter(qualified("rdf:RDF")), _MAX_DESCRIPTIONS)
    found = (x for graph in graphs for x in graph.iterchildren(qualified("rdf:Description")))
    return list(islice(found, _MAX_DESCRIPTIONS))


def texts(root: Element, name: str) -> list[str] | None:
    """Return a property's values, the default language's first, or None if it is not there."""
    for description in descriptions(root):
        if (value := description.get(qualified(name))) is not None:
            return [value]
        if (element := description.find(qualified(name))) is not None:
            items = list(element.iter(qualified("rdf:li"))) or [element]
            items.sort(key=lambda item: item.get(LANGUAGE) != "x-default")
            return [item.text for item in items if item.text and item.text.strip()]
    return None


def users_keywords(root: Element) -> list[str] | None:
    """Return the keywords that codir did not put there, or None if the user has set none."""
    if (subject := texts(root, "dc:subject")) is None:
        return None
    added, copied = set(texts(root, ADDED) or ()), texts(root, COPIED)
    words = [word for word in subject if word not in added]
    return None if copied is not None and set(words) == set(copied) else words


def fields(packet: bytes) -> Fields:
    """Return what a packet says of the photo, with None for what was cleared on purpose."""
    # Photoshop lists every document that was ever pasted from, at times by the hundred thousand.
    before, _, rest = packet.partition(b"<photoshop:DocumentAncestors>")
    packet = before + rest.partition(b"</photoshop:DocumentAncestors>")[2]
    if (root := parse(packet, lenient=True)) is None:
        return {}

    def first(name: str) -> str:
        return next(iter(texts(root, name) or ()), "")

    found = values.present(
        taken_at=values.moment(first("exif:DateTimeOriginal"))
        or values.moment(first("photoshop:DateCreated")),
        digitised_at=values.moment(first("xmp:CreateDate"))
        or values.moment(first("exif:DateTimeDigitized")),
        camera=values.camera(first("tiff:Make"), first("tiff:Model")),
        title=values.text(first("dc:title")),
        caption=values.caption(first("dc:description")),
    )
    if stars := first("xmp:Rating"):
        found["rating"] = values.rating(stars)
    if (words := users_keywords(root)) is not None:
        found["keywords"] = values.keywords(words)
    latitude, longitude = (_degrees(first(f"exif:GPS{axis}")) for axis in ("Latitude", "Longitude"))
    return found | values.position(latitude, longitude)


def _degrees(written: str) -> float:
    """Return the degrees in the standard's `39,6.9N` or `39,6,54N`, or in a plain `-39.115`."""
    parts = re.findall(r"-?\d+(?:\.\d+)?", written[:100])
    return values.degrees(map(float, parts), written.strip()[-1:])
