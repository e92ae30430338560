"""How many of the photos whose captions name a setting are tagged with it."""

import re
from collections.abc import Iterator, Sequence

from codir_training.data.photos import LabelledPhoto

# Each label, and the words by which a caption names it.
COMMON = {
    "beach": ["beach"],
    "city": ["city"],
    "forest": ["forest", "wooded", "woods"],
    "grass": ["grass", "grassy"],
    "kitchen": ["kitchen"],
    "mountain": ["mountain", "mountains"],
    "night": ["night", "nighttime"],
    "park": ["park"],
    "rain": ["rain", "rainy"],
    "snow": ["snow", "snowy"],
    "street": ["road", "street"],
    "water": ["lake", "ocean", "river", "water"],
}
OTHERS = {
    "airport": ["airport", "runway", "tarmac"],
    "bathroom": ["bathroom", "restroom"],
    "bedroom": ["bedroom"],
    "field": ["field", "pasture"],
    "garden": ["garden"],
    "harbour": ["harbor", "marina"],
    "lake": ["lake"],
    "living room": ["living room"],
    "market": ["market"],
    "office": ["office"],
    "railway station": ["train station", "platform"],
    "restaurant": ["restaurant"],
    "river": ["river"],
    "sea": ["ocean", "sea"],
    "sunset": ["sunset"],
    "tennis court": ["tennis court"],
    "zoo": ["zoo"],
}
HEADER = ["setting", "named twice", "of those, tagged", "tagged", "of those, named at all"]


def mentions(photo: LabelledPhoto, words: Sequence[str]) -> int:
    """Return how many of a photo's captions hold one of the `words`."""
    pattern = re.compile(rf"\b(?:{'|'.join(words)})\b", re.IGNORECASE)
    return sum(bool(pattern.search(caption)) for caption in photo.captions)


def rows(
    settings: dict[str, list[str]], photos: Sequence[tuple[LabelledPhoto, set[str]]]
) -> Iterator[list[object]]:
    """Yield a row for each setting and one for all, given each photo with its labels.

    Captions leave much unsaid, so the last column is only a lower bound on precision.
    """
    pairs = {
        label: [(mentions(x, words), label in labels) for x, labels in photos if x.captions]
        for label, words in settings.items()
    }
    pairs["all"] = [pair for own in pairs.values() for pair in own]
    for name, own in pairs.items():
        named = [is_tagged for count, is_tagged in own if count >= 2]
        tagged = [count > 0 for count, is_tagged in own if is_tagged]
        yield [name, len(named), _share(named), len(tagged), _share(tagged)]


def _share(values: list[bool]) -> float | str:
    return sum(values) / len(values) if values else ""
