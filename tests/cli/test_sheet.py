import pytest
from PIL import ImageFont

from codir.cli import sheet


@pytest.mark.parametrize("name", ["東京.jpg", "Москва.jpg", "서울\n.jpg", "Łódź 🙂.jpg"])
def test_no_letter_of_a_name_is_drawn_as_a_box(name):
    text, font = sheet.legible(name, 14)
    box = bytes(font.getmask("\uffff"))
    assert len(text) >= len(name) and "\n" not in text
    assert all(bytes(font.getmask(letter)) != box for letter in text.replace(" ", ""))


def test_without_a_font_for_its_script_a_name_is_spelled_in_latin_letters(monkeypatch):
    monkeypatch.setattr(sheet, "_fonts", lambda size: [ImageFont.load_default(size)])
    assert sheet.legible("Москва.jpg", 14)[0] == "Moskva.jpg"
