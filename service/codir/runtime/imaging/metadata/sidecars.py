"""Writing an XMP sidecar, or adding to one while keeping all that it holds."""

import re
from collections.abc import Iterable, Mapping

from lxml import etree

from codir.errors import UnreadableFile
from codir.runtime.imaging.containers import MAX_BYTES
from codir.runtime.imaging.metadata import values, xmp
from codir.runtime.imaging.metadata.xmp import NAMESPACES, Element, qualified

_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="{NAMESPACES["x"]}">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def merged(
    existing: bytes | None,
    name: str,
    labels: Iterable[str],
    metadata: Mapping[str, object],
    inside: Mapping[str, object] | None = None,
) -> bytes:
    """Return a sidecar with the labels and the metadata's keywords among its keywords.

    Rating, title, caption, date and position are added where it has none. Labels that an earlier
    call added, and that no longer hold, are taken out again. `inside` is what the photo itself
    says. `name` only appears in errors.
    """
    root = _parse(existing if existing and existing.strip() else _EMPTY, name)
    _set_keywords(root, _keywords(metadata), _keywords(inside or {}), [*map(_clean, labels)])
    for property, value in _properties(metadata).items():
        if value and not xmp.texts(root, property):
            _remove(root, property)
            element = _new(root, property)
            if property.startswith("dc:"):
                alternatives = etree.SubElement(element, qualified("rdf:Alt"))
                element = etree.SubElement(alternatives, qualified("rdf:li"))
                element.set(xmp.LANGUAGE, "x-default")
            element.text = _clean(value)
    return etree.tostring(root.getroottree(), encoding="utf-8") + b"\n"


def _parse(packet: bytes, name: str) -> Element:
    """Return a sidecar's root. Raise UnreadableFile unless all of it can be kept."""
    if xmp.parsable_length(packet) < len(packet):
        raise UnreadableFile(
            f"Cannot add to {name}: it has more than {MAX_BYTES // 2**20} MB or "
            f"{xmp.MAX_NODES:,} XML tags and attributes. Clear its edit history, or remove it."
        )
    try:
        root = xmp.parse(packet, lenient=False)
    except etree.XMLSyntaxError as error:
        raise UnreadableFile(
            f"Cannot add to {name}: it is damaged ({error.msg}). Mend or remove it."
        ) from None
    if root is None or next(root.iter(qualified("rdf:RDF")), None) is None:
        raise UnreadableFile(f"Cannot add to {name}: it is not XMP. Rename or remove it.")
    return root


def _keywords(metadata: Mapping[str, object]) -> list[str]:
    words = metadata.get("keywords") or []
    return [_clean(word) for word in (words if isinstance(words, list) else [words])]


def _set_keywords(root: Element, own: list[str], inside: list[str], labels: list[str]) -> None:
    """Write the user's keywords and the labels as `dc:subject`, and note which codir added."""
    held = xmp.users_keywords(root)
    users = list(dict.fromkeys([*(held or ()), *own]))
    copied = inside if held is None and set(users) <= set(inside) else None
    users = users if copied is None else copied
    known = {word.casefold() for word in users}
    added = [label for label in dict.fromkeys(labels) if label.casefold() not in known]
    for property, words in ("dc:subject", [*users, *added]), (xmp.ADDED, added):
        if words != (xmp.texts(root, property) or []):
            _set_list(root, property, words)
    if copied != xmp.texts(root, xmp.COPIED):
        _set_list(root, xmp.COPIED, copied)


def _set_list(root: Element, property: str, words: list[str] | None) -> None:
    """Replace a property with a bag of `words`, or remove it if they are None."""
    _remove(root, property)
    if words is not None:
        bag = etree.SubElement(_new(root, property), qualified("rdf:Bag"))
        for word in words:
            etree.SubElement(bag, qualified("rdf:li")).text = word


def _properties(metadata: Mapping[str, object]) -> dict[str, object]:
    """Return the metadata that a sidecar takes, keywords apart, by XMP property."""
    found: dict[str, object] = {
        "xmp:Rating": values.rating(metadata.get("rating")),
        "dc:title": values.text(metadata.get("title")),
        "dc:description": values.text(metadata.get("caption")),
    }
    latitude, longitude = metadata.get("latitude"), metadata.get("longitude")
    if isinstance(latitude, int | float) and isinstance(longitude, int | float):
        found["exif:GPSLatitude"] = _coordinate(latitude, "NS")
        found["exif:GPSLongitude"] = _coordinate(longitude, "EW")
    return found | {"exif:DateTimeOriginal": values.moment(metadata.get("taken_at"))}


def _coordinate(degrees: float, sides: str) -> str:
    """Return degrees in XMP's form, such as `39,6.900000N`."""
    whole, fraction = divmod(abs(degrees), 1)
    return f"{whole:.0f},{60 * fraction:.6f}{sides[degrees < 0]}"


def _new(root: Element, property: str) -> Element:
    """Add an empty property to the first `rdf:Description`, which is made if there is none."""
    found = xmp.descriptions(root)
    if not found:
        graph = next(root.iter(qualified("rdf:RDF")))
        found = [
            etree.SubElement(graph, qualified("rdf:Description"), {qualified("rdf:about"): ""})
        ]
    prefix = property.partition(":")[0]
    element = etree.SubElement(found[0], qualified(property), nsmap={prefix: NAMESPACES[prefix]})
    element.tail = "\n"
    return element


def _remove(root: Element, property: str) -> None:
    for description in xmp.descriptions(root):
        description.attrib.pop(qualified(property), None)
        for element in description.findall(qualified(property)):
            description.remove(element)


def _clean(value: object) -> str:
    """Return a value as text, with a space for each character that XML forbids."""
    return _NOT_IN_XML.sub(" ", str(value))
