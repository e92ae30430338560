"""The other ways in which English names a label: plurals, synonyms and spellings."""

import re
from collections.abc import Iterator

# Each label with the words that mean the same. A word that is itself a label keeps its own meaning.
_SYNONYMS = {
    "airplane": "aeroplane, plane, aircraft, airliner, jet",
    "aubergine": "eggplant",
    "autumn": "fall, autumnal",
    "beach": "seaside",
    "bicycle": "bike, cycle, pushbike",
    "boat": "ship",
    "burger": "hamburger",
    "car": "automobile, auto, motor car",
    "car park": "parking lot",
    "cat": "kitty, pussycat",
    "cell phone": "phone, mobile, mobile phone, smartphone",
    "chair": "seat",
    "clothing": "clothes",
    "couch": "sofa, settee",
    "courgette": "zucchini",
    "cow": "cattle",
    "cup": "mug",
    "dining table": "table, dinner table",
    "dog": "doggy, doggie, hound",
    "donut": "doughnut",
    "electronic": "electronics",
    "fire hydrant": "hydrant",
    "fog": "foggy, mist, misty",
    "forest": "woods, woodland",
    "french fries": "fries",
    "hair drier": "hair dryer, blow dryer",
    "handbag": "purse",
    "harbour": "harbor",
    "jewellery": "jewelry",
    "jumper": "sweater",
    "laptop": "notebook computer",
    "microwave": "microwave oven",
    "motorcycle": "motorbike",
    "motorway": "highway, freeway",
    "mouse": "computer mouse",
    "night": "night time",
    "oven": "stove, cooker",
    "person": "human, human being, someone, somebody, anyone, anybody",
    "petrol station": "gas station",
    "potted plant": "houseplant, pot plant",
    "pushchair": "stroller, pram",
    "railway station": "train station",
    "rain": "rainy, raining",
    "refrigerator": "fridge",
    "remote": "remote control",
    "rubbish bin": "trash can, garbage can",
    "sea": "ocean",
    "sink": "washbasin",
    "snow": "snowy, snowing",
    "sports ball": "ball",
    "storm": "stormy",
    "suitcase": "luggage, baggage",
    "teddy bear": "teddy",
    "tennis racket": "racket, racquet, tennis racquet",
    "theatre": "theater",
    "tie": "necktie",
    "toilet": "loo, lavatory",
    "traffic light": "traffic signal, stoplight",
    "truck": "lorry",
    "tv": "television, telly, tv set",
    "umbrella": "brolly, parasol",
    "yoghurt": "yogurt",
}
# Words for some of what a label covers, which the vocabulary lacks, or a model without one.
_KINDS = {
    "car": "taxi, cab",
    "cat": "kitten",
    "chair": "armchair",
    "cow": "bull, calf",
    "dog": "puppy, pup",
    "horse": "pony, foal",
    "person": "man, woman, boy, girl, child, kid, baby, toddler, teenager, adult, guy, lady, "
    "pedestrian, tourist, rider",
    "sheep": "lamb",
}
_IRREGULAR = {
    "people": "person",
    "men": "man",
    "women": "woman",
    "children": "child",
    "mice": "mouse",
    "geese": "goose",
    "cacti": "cactus",
}
_ENDINGS = [("s$", ""), ("(?<=[sxzho])es$", ""), ("ies$", "y"), ("ves$", "f"), ("ves$", "fe")]


def _by_word(table: dict[str, str]) -> dict[str, str]:
    return {x.replace(" ", ""): label for label, words in table.items() for x in words.split(",")}


_LABEL_OF_SYNONYM, _LABEL_OF_KIND = _by_word(_SYNONYMS), _by_word(_KINDS)


def singulars(key: str) -> list[str]:
    """Return what the singular of a word may be. `key` is its `label_key`."""
    regular = [re.sub(ending, bare, key) for ending, bare in _ENDINGS if re.search(ending, key)]
    return [_IRREGULAR[key]] if key in _IRREGULAR else regular


def alternatives(key: str) -> Iterator[str]:
    """Yield the labels that a word may name, the likeliest first. `key` is its `label_key`."""
    forms = [key, *singulars(key)]
    yield from forms
    yield from (_LABEL_OF_SYNONYM[x] for x in forms if x in _LABEL_OF_SYNONYM)
    yield f"{key}s"  # Some labels are plural themselves, such as `skis`.


def broader(key: str) -> str | None:
    """Return the label that covers a word, such as `person` for `women`, if one is known."""
    return next(filter(None, map(_LABEL_OF_KIND.get, [key, *singulars(key)])), None)
