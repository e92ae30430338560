"""Keywords in XMP: the flat list, the trees of Lightroom, darktable and digiKam, and our labels."""

from collections.abc import Collection, Iterable
from itertools import chain

from codir.runtime.imaging.metadata import values, xmp
from codir.runtime.imaging.metadata.xmp import Element

FLAT = "dc:subject"
# By property, what stands between the levels. A program that finds its tree ignores the flat list.
TREES = {"lr:hierarchicalSubject": "|", "digiKam:TagsList": "/"}
# The keywords that are codir's labels, and not the user's words.
LABELS = "codir:AddedKeywords"
# The photo's own keywords, as they were when codir copied them. Later changes there still count.
COPIED = "codir:CopiedKeywords"
_PROGRAMS_OWN = ("darktable", "_Digikam_Internal_Tags_")


def of_user(root: Element) -> list[str] | None:
    """Return the user's keywords, each level of a tree as one, or None if there is no list."""
    if all(xmp.texts(root, name) is None for name in (FLAT, *TREES, COPIED)):
        return None
    flat, labels = xmp.texts(root, FLAT) or [], set(xmp.texts(root, LABELS) or ())
    users, others, whole = dict[str, None](), set(labels), set(flat)
    for name in TREES:
        for path in xmp.texts(root, name) or ():
            if (levels := _levels(name, path, whole))[0] in _PROGRAMS_OWN:
                others.update(levels)
            elif path not in labels:
                users |= dict.fromkeys(levels)
    words = (x for x in flat if x in users or not (x in others or x.startswith("darktable|")))
    return list(dict.fromkeys(chain(words, users)))


def following(words: Iterable[str], copied: Collection[str], inside: Iterable[str]) -> list[str]:
    """Return a sidecar's keywords with the changes `inside` the photo since they were `copied`."""
    inside, copied = list(inside), set(copied)
    gone = copied.difference(inside)
    kept = (word for word in words if word not in gone)
    return list(dict.fromkeys(chain(kept, (word for word in inside if word not in copied))))


def write(
    root: Element,
    labels: Iterable[str],
    added: Iterable[str],
    removed: Iterable[str],
    inside: list[str],
    embedded: Element | None,
) -> None:
    """Add and remove the user's keywords in each of a sidecar's lists, and renew the labels.

    A sidecar's list hides the photo's. So one that has none starts as a copy of the keywords
    `inside` the photo, with the trees of its `embedded` packet.
    """
    held, copied = of_user(root), xmp.texts(root, COPIED)
    words = held or []
    if held is None or copied is not None:
        words = following(words, copied or (), inside)
        if inside:
            xmp.set_list(root, COPIED, inside)
        elif copied != []:  # As a text, since exiftool drops an empty list.
            xmp.set_text(root, COPIED, "")
        for name in TREES:
            if embedded is not None and xmp.texts(root, name) is None:
                xmp.set_list(root, name, xmp.texts(embedded, name) or None)
    unwanted = set(map(_as_read, removed))
    words = [word for word in words if _as_read(word) not in unwanted]
    known = set(map(_as_read, words))
    words += [word for word in added if _as_read(word) and _as_read(word) not in known]
    folded = {word.casefold() for word in words}
    labels = [label for label in labels if label.casefold() not in folded]

    old_labels = set(xmp.texts(root, LABELS) or ())
    gone = {*(of_user(root) or ()), *old_labels}.difference(words, labels)
    before, flat = set(held or ()), xmp.texts(root, FLAT) or []
    new, whole = [word for word in words if word not in before], set(flat)
    for name, separator in TREES.items():
        if (paths := xmp.texts(root, name)) is not None:
            split = ([x] if x in old_labels else _levels(name, x, whole) for x in paths)
            kept = [x if x[0] in _PROGRAMS_OWN else [y for y in x if y not in gone] for x in split]
            levels = set(chain.from_iterable(x for x in kept if x and x[0] not in _PROGRAMS_OWN))
            lacking = [word for word in (*new, *labels) if word not in levels]
            xmp.set_list(root, name, [*map(separator.join, filter(None, kept)), *lacking])
    xmp.set_list(root, FLAT, [*(word for word in flat if word not in gone), *new, *labels])
    xmp.set_list(root, LABELS, labels or None)


def _levels(tree: str, path: str, flat: Collection[str]) -> list[str]:
    """Split a path of a tree. `AC/DC` is one word, if the `flat` list has it so."""
    return [path] if TREES[tree] == "/" and path in flat else path.split(TREES[tree])


def _as_read(word: str) -> str | None:
    return values.text(word, values.MAX_KEYWORD)
