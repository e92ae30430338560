"""A contact sheet: the hits of a search as one picture."""

from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from codir.gallery.results import Hit

_COLUMNS, _SIDE, _GAP, _CAPTION = 5, 256, 12, 40


def draw(file: Path, hits: Sequence[Hit], preview: Callable[[str], bytes], first: int) -> None:
    """Draw `hits` in reading order, numbered from `first` as in the printed table."""
    columns = min(_COLUMNS, len(hits))
    rows = -(-len(hits) // columns)
    width, height = _SIDE + _GAP, _SIDE + _CAPTION + _GAP
    sheet = Image.new("RGB", (columns * width + _GAP, rows * height + _GAP), "white")
    for place, hit in enumerate(hits):
        row, column = divmod(place, columns)
        tile = _tile(hit, Image.open(BytesIO(preview(hit.id))), first + place)
        sheet.paste(tile, (_GAP + column * width, _GAP + row * height))
    sheet.save(file, quality=90)


def _tile(hit: Hit, picture: Image.Image, number: int) -> Image.Image:
    tile = Image.new("RGB", (_SIDE, _SIDE + _CAPTION), "white")
    tile.paste(ImageOps.pad(picture, (_SIDE, _SIDE), color="#eee"))
    pen = ImageDraw.Draw(tile)
    pen.text((0, _SIDE + 4), f"{number}.  {hit.score:.3f}  {hit.name}", "black", font_size=14)
    pen.text((0, _SIDE + 22), ", ".join(x.label for x in hit.labels), "#555", font_size=12)
    return tile
