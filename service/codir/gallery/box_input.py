"""A box as a caller gives it: `left,top,right,bottom` in text, or as four numbers."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from codir.errors import InvalidInput

BoxLike = str | Iterable[float]

_LEAST_SIDE = 1e-6
_FORM = (
    "A box is left,top,right,bottom, in shares of the upright picture from 0 to 1, such as "
    "0.1,0.2,0.5,0.9."
)


def parse_box(given: Any) -> list[float]:
    """Return a box's four sides, or raise InvalidInput with what is wrong."""
    sides: list[float] = []
    with suppress(TypeError, ValueError, OverflowError):
        parts = given.split(",", 4) if isinstance(given, str) else [*given]
        if not isinstance(given, Mapping | bytes | set) and bool not in map(type, parts):
            sides = [float(part) for part in parts]
    if len(sides) != 4 or any(side != side for side in sides):
        raise InvalidInput(f"The box {given!r:.80} is not four numbers. {_FORM}")
    left, top, right, bottom = sides
    if not all(0 <= side <= 1 for side in sides):
        hint = " Divide pixels by the picture's width and height." if max(sides) > 2 else ""
        raise InvalidInput(f"The box {given!r:.80} reaches outside the picture. {_FORM}{hint}")
    if right < left or bottom < top:
        sides_named = "right lies left of its left" if right < left else "bottom lies above its top"
        raise InvalidInput(f"The box {given!r:.80} is inverted: its {sides_named}. {_FORM}")
    if min(right - left, bottom - top) < _LEAST_SIDE:
        raise InvalidInput(f"The box {given!r:.80} is empty: it has no width or height. {_FORM}")
    return sides


# A query parameter is text, and JSON has lists. Each takes the other form too.
BoxText = Annotated[
    str | None, BeforeValidator(lambda x: x if x is None else ",".join(map(str, parse_box(x))))
]
BoxNumbers = Annotated[list[float], Field(min_length=4, max_length=4), BeforeValidator(parse_box)]
