"""The settings that lie behind a photo's subject, each judged against a threshold of its own.

A horse on a beach is far nearer to "horse" than to "beach", so a setting loses any competition with
the subject. It shows in its margin instead: its cosine less the photo's mean cosine with all words.
"""

from collections.abc import Mapping
from dataclasses import dataclass

# The thresholds were chosen for this backbone, on the tuning photos that docs/benchmarks.md names.
BACKBONE = "google/siglip2-base-patch16-224"


@dataclass(frozen=True)
class Backdrop:
    threshold: float  # The margin to pass. A word that fits most photos a little has a high one.
    allies: tuple[str, ...] = ()  # Their margins are averaged with its own, at half the weight.
    rivals: tuple[str, ...] = ()  # It gives way to one of these that has a greater margin.


BACKDROPS = {
    "airport": Backdrop(0.076, rivals=("airplane cabin",)),
    "bathroom": Backdrop(0.045, rivals=("bedroom", "kitchen", "living room")),
    "beach": Backdrop(0.062, rivals=("desert", "lake", "river", "waves")),
    "bedroom": Backdrop(0.058, rivals=("bathroom", "kitchen", "living room")),
    "clouds": Backdrop(0.054),
    "field": Backdrop(0.045, ("meadow",), ("beach", "forest", "mountain", "tennis court")),
    "forest": Backdrop(0.05, rivals=("garden", "savanna", "zoo")),
    "lake": Backdrop(0.06, rivals=("beach", "glacier", "mountain", "river", "sea")),
    "living room": Backdrop(0.052, rivals=("bathroom", "bedroom", "kitchen", "office")),
    "market": Backdrop(0.08),
    "mountain": Backdrop(0.05),
    "night": Backdrop(0.064),
    "office": Backdrop(0.06, rivals=("living room", "office building", "shop")),
    "park": Backdrop(0.052, ("garden",), ("forest", "street", "tennis court", "zoo")),
    "railway station": Backdrop(0.08, rivals=("railway",)),
    "rain": Backdrop(0.078, rivals=("clouds", "storm")),
    "river": Backdrop(0.054, ("stream",), ("beach", "glacier", "lake", "mountain", "sea")),
    "sea": Backdrop(0.044, ("coast", "waves"), ("glacier", "lake", "mountain", "river")),
    "snow": Backdrop(0.04, ("ski resort",)),
    "street": Backdrop(0.044, ("pedestrian crossing", "road")),
    "sunset": Backdrop(0.064),
    "tennis court": Backdrop(0.068),
    "zoo": Backdrop(0.064),
}
WORDS = {x for name, own in BACKDROPS.items() for x in (name, *own.allies, *own.rivals)}


def backdrops(margins: Mapping[str, float]) -> dict[str, float]:
    """Return the settings that the `WORDS`' margins show, each with its lead over its threshold."""
    found = {}
    for name, backdrop in BACKDROPS.items():
        evidence = 2 * margins[name]
        for ally in backdrop.allies:
            evidence += margins[ally]
        lead = evidence / (2 + len(backdrop.allies)) - backdrop.threshold
        if lead > 0 and all(margins[name] >= margins[x] for x in backdrop.rivals):
            found[name] = lead
    return found
