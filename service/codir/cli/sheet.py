"""A contact sheet: the hits of a search as one picture."""

import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path

from anyascii import anyascii
from PIL import Image, ImageDraw, ImageFont, ImageOps

from codir.escaping import one_line
from codir.gallery.results import Hit

_COLUMNS, _SIDE, _GAP, _CAPTION = 5, 256, 12, 40
# Pillow's own font has few letters beyond English. These come with Linux, macOS and Windows.
SYSTEM_FONTS = (
    *("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "Arial Unicode.ttf"),
    *("segoeui.ttf", "msyh.ttc", "malgun.ttf", "Nirmala.ttf", "LeelawUI.ttf"),
)

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def draw(file: Path, hits: Sequence[Hit], preview: Callable[[str], bytes], first: int) -> None:
    """Draw `hits` in reading order, numbered from `first` as in the printed table."""
    columns = min(_COLUMNS, len(hits))
    rows = -(-len(hits) // columns)
    width, height = _SIDE + _GAP, _SIDE + _CAPTION + _GAP
    sheet = Image.new("RGB", (columns * width + _GAP, rows * height + _GAP), "white")
    for place, hit in enumerate(hits):
        row, column = divmod(place, columns)
        tile = _draw_tile(hit, Image.open(BytesIO(preview(hit.id))), first + place)
        sheet.paste(tile, (_GAP + column * width, _GAP + row * height))
    sheet.save(file, quality=90)


def _draw_tile(hit: Hit, picture: Image.Image, number: int) -> Image.Image:
    tile = Image.new("RGB", (_SIDE, _SIDE + _CAPTION), "white")
    tile.paste(ImageOps.pad(picture, (_SIDE, _SIDE), color="#eee"))
    pen = ImageDraw.Draw(tile)
    _draw_text(pen, _SIDE + 4, f"{number}.  {hit.score:.3f}  {hit.name}", "black", 14)
    _draw_text(pen, _SIDE + 22, ", ".join(x.label for x in hit.labels), "#555", 12)
    return tile


def _draw_text(pen: ImageDraw.ImageDraw, top: int, text: str, colour: str, size: int) -> None:
    text, font = legible(text, size)
    pen.text((0, top), text, colour, font)


def legible(text: str, size: int) -> tuple[str, Font]:
    """Return the text and a font that has all its letters, or else the text in Latin ones."""
    text, fonts = one_line(unicodedata.normalize("NFC", text)), _fonts(size)
    for font in fonts:
        if all(_has_glyph(font, letter) for letter in text):
            return text, font
    return "".join(x if _has_glyph(fonts[0], x) else anyascii(x) for x in text), fonts[0]


@cache
def _fonts(size: int) -> list[Font]:
    fonts = [ImageFont.load_default(size)]
    for name in SYSTEM_FONTS:
        with suppress(OSError):
            fonts.append(ImageFont.truetype(name, size))  # It looks in the system's folders.
    return fonts


@cache
def _has_glyph(font: Font, letter: str) -> bool:
    """Return whether a font has a letter. It draws all those that it lacks as the same box."""
    return letter == " " or bytes(font.getmask(letter)) != bytes(font.getmask("\U0010ffff"))
