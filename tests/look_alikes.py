"""Different pictures that look alike when small.

Each function draws version `number` of the template `seed`. Where a picture holds numbers, only
`changed` of them differ between versions, each in one digit.
"""

import random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tests.pictures import textured

WORDS = ("Charge", "Delivery", "Service", "Meter reading", "Tax", "Rent", "Milk", "Coffee", "Total")


def _amounts(seed, number, count, changed):
    rng = random.Random(seed)
    amounts = [[*f"{rng.uniform(100, 999):.2f}"] for _ in range(count)]
    for line in rng.sample(range(count), min(changed, count)):
        amounts[line][rng.choice((1, 2, 4, 5))] = rng.sample("0123456789", 10)[number]
    return ["".join(x) for x in amounts]


def _table(page, box, size, ink, seed, number, changed):
    """Fill the box with lines of a word and an amount, in letters of `size` px."""
    rng, draw, font = random.Random(seed), ImageDraw.Draw(page), ImageFont.load_default(size)
    left, top, right, bottom = box
    rows = range(top, bottom, round(size * rng.uniform(1.4, 2.2)))
    for y, amount in zip(rows, _amounts(seed, number, len(rows), changed), strict=True):
        draw.text((left, y), " ".join(rng.sample(WORDS, 2)), ink, font)
        draw.text((right, y), amount, ink, font, anchor="ra")
    return page


def invoice(seed, number, changed=3):
    """An A4 page at 150 dots an inch."""
    rng = random.Random(seed)
    page = Image.new("RGB", (1240, 1754), "white")
    ImageDraw.Draw(page).rectangle((100, 80, 1140, rng.randint(160, 300)), tuple(rng.randbytes(3)))
    box = 130, 400, rng.randint(800, 1100), rng.randint(800, 1600)
    return _table(page, box, rng.randint(18, 26), "black", seed, number, changed)


def receipt(seed, number, changed=3):
    """A strip of paper on a table, unevenly lit, by a camera that never moves."""
    rng = random.Random(seed)
    page = textured(seed, (900, 1200))
    ImageDraw.Draw(page).rectangle((220, 60, 680, 1140), (235, 232, 220))
    _table(page, (245, 120, 655, 1080), rng.randint(17, 22), (50, 50, 60), seed, number, changed)
    light = np.linspace(rng.uniform(0.7, 0.9), 1, page.height)[:, None, None]
    return _with_noise(np.asarray(page) * light, 3, [seed, number])


def screenshot(seed, number, changed=3):
    """A light or dark window with a side bar, a photo and a table."""
    rng = random.Random(seed)
    ground, ink = rng.choice([("#fafafa", "#333333"), ("#1e1e1e", "#cccccc")])
    page = Image.new("RGB", (1920, 1080), ground)
    ImageDraw.Draw(page).rectangle((0, 0, rng.randint(150, 300), 1080), tuple(rng.randbytes(3)))
    page.paste(textured(seed, (rng.randint(300, 900), rng.randint(300, 900))), (1000, 100))
    return _table(page, (340, 100, 950, 1000), rng.randint(14, 20), ink, seed, number, changed)


def night_sky(seed, number, changed=None):
    """Other stars, for every other template above the same hills."""
    rng, stars = random.Random(seed), random.Random(f"{seed} {number}")
    sky = Image.new("RGB", (1500, 1000), (10, 12, rng.randint(18, 40)))
    draw = ImageDraw.Draw(sky)
    for _ in range(rng.choice([60, 200, 600])):
        place = stars.randrange(1500), stars.randrange(1000)
        draw.circle(place, stars.choice([1, 1, 1, 1.5, 2]), (stars.randint(90, 255),) * 3)
    if seed % 2:
        ridge = [(x, rng.randint(650, 850)) for x in range(0, 1501, 100)]
        draw.polygon([(0, 1000), *ridge, (1500, 1000)], (2, 2, 4))
    return _with_noise(np.asarray(sky.filter(ImageFilter.GaussianBlur(0.7))), 2, [seed, number])


def _with_noise(values, deviation, seed):
    noise = deviation * np.random.default_rng(seed).standard_normal((*values.shape[:2], 1), "f")
    return Image.fromarray((values + noise).clip(0, 255).astype(np.uint8))


KINDS = {"invoices": invoice, "receipts": receipt, "screenshots": screenshot, "skies": night_sky}
