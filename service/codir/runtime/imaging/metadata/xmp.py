"""XMP, inside a photo or in a sidecar."""

import re
from typing import TypeAlias

from lxml import etree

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

Element: TypeAlias = etree._Element


def qualified(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def parse(packet: bytes, *, lenient: bool) -> Element | None:
    """A packet's root. Its entities are never expanded, nor anything fetched."""
    parser = etree.XMLParser(recover=lenient, resolve_entities=False, no_network=True)
    return etree.fromstring(packet, parser)


def descriptions(root: Element) -> list[Element]:
    """Only the photo's own: those deeper down tell of a face, an edit or an ingredient."""
    return root.xpath("descendant-or-self::rdf:RDF/rdf:Description", namespaces=NAMESPACES)


def texts(root: Element, name: str) -> list[str] | None:
    """A property's values, the default language's first, or None if it is not there."""
    for description in descriptions(root):
        if (value := description.get(qualified(name))) is not None:
            return [value]
        if (element := description.find(qualified(name))) is not None:
            items = list(element.iter(qualified("rdf:li"))) or [element]
            items.sort(key=lambda item: item.get(LANGUAGE) != "x-default")
            return [item.text for item in items if item.text and item.text.strip()]
    return None


def users_keywords(root: Element) -> list[str] | None:
    """None where the user has said nothing of keywords here."""
    if (subject := texts(root, "dc:subject")) is None:
        return None
    added, copied = set(texts(root, ADDED) or ()), texts(root, COPIED)
    words = [word for word in subject if word not in added]
    return None if copied is not None and set(words) == set(copied) else words


def fields(packet: bytes) -> Fields:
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
    """The standard's `39,6.9N` or `39,6,54N`, or a plain `-39.115`."""
    parts = re.findall(r"-?\d+(?:\.\d+)?", written[:100])
    return values.degrees(map(float, parts), written.strip()[-1:])
