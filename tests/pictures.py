"""Pictures that tests draw for themselves.

An object is a blob of its own colour, and a scene is the background behind it. The sample bundle
was trained on these: `picture("dog", "chair", scene="grass")` is tagged dog, chair, and the groups
animal and furniture.
"""

import json
import random
from io import BytesIO

from PIL import Image, ImageDraw

OBJECTS = {
    "dog": ("animal", (225, 30, 30)),
    "cat": ("animal", (30, 50, 230)),
    "bird": ("animal", (240, 230, 30)),
    "chair": ("furniture", (230, 40, 220)),
    "dining table": ("furniture", (30, 225, 225)),
    "person": ("person", (20, 230, 30)),
}
SCENES = {"grass": (70, 110, 70), "snow": (190, 190, 200), "night": (15, 15, 25)}
SIDE = 96


def _boxes(objects, seed):
    """Each object gets a quarter of the picture, so that none hides another."""
    rng = random.Random(seed)
    corners = rng.sample([(x, y) for x in (0, SIDE // 2) for y in (0, SIDE // 2)], len(objects))
    for name, (x, y) in zip(objects, corners, strict=True):
        size = rng.randint(32, 42)
        yield name, (x + rng.randint(0, 48 - size), y + rng.randint(0, 48 - size), size)


def picture(*objects, scene="grass", seed=0):
    """Up to four objects. Another seed gives another picture of the same things."""
    rng = random.Random(seed)
    image = Image.new("RGB", (SIDE, SIDE), tuple(x + rng.randint(-9, 9) for x in SCENES[scene]))
    draw = ImageDraw.Draw(image)
    for name, (x, y, size) in _boxes(objects, seed):
        draw.ellipse((x, y, x + size, y + size), fill=OBJECTS[name][1])
    return image


def box(name, *objects, seed=0):
    """Where `name` lies in the picture of `objects`, in shares of its sides."""
    x, y, size = dict(_boxes(objects, seed))[name]
    return [side / SIDE for side in (x, y, x + size, y + size)]


def encoded(*objects, scene="grass", seed=0, format="PNG"):
    """The same picture as a file's bytes."""
    file = BytesIO()
    picture(*objects, scene=scene, seed=seed).save(file, format)
    return file.getvalue()


def write_coco(folder, count, split="train", seed=0):
    """A COCO-format set with boxes and captions. Returns `folder`."""
    rng = random.Random(seed)
    ids = {name: number for number, name in enumerate(OBJECTS, 1)}
    images, annotations, captions = [], [], []
    (folder / split).mkdir(parents=True)
    for i in range(count):
        objects, scene = (
            rng.sample(list(OBJECTS), rng.choice([0, 1, 1, 2, 2, 2, 3, 3])),
            rng.choice(list(SCENES)),
        )
        drawn = rng.randrange(2**30)
        picture(*objects, scene=scene, seed=drawn).save(folder / split / f"{i}.png")
        images.append({"id": i, "file_name": f"{i}.png", "width": SIDE, "height": SIDE})
        captions.append({"image_id": i, "caption": f"Something in the {scene}."})
        annotations += [
            {"image_id": i, "category_id": ids[name], "bbox": [x, y, size, size]}
            for name, (x, y, size) in _boxes(objects, drawn)
        ]
    categories = [{"id": ids[x], "name": x, "supercategory": OBJECTS[x][0]} for x in OBJECTS]
    instances = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "annotations").mkdir(exist_ok=True)
    (folder / f"annotations/instances_{split}.json").write_text(json.dumps(instances))
    (folder / f"annotations/captions_{split}.json").write_text(
        json.dumps({"annotations": captions})
    )
    return folder


def textured(seed, size=(320, 240)):
    """A picture with detail at every scale, as a photo has."""
    rng = random.Random(seed)
    layers = [Image.frombytes("RGB", (n, n), rng.randbytes(3 * n * n)) for n in (3, 8, 24)]
    coarse, middle, fine = (x.resize(size, Image.Resampling.BICUBIC) for x in layers)
    return Image.blend(Image.blend(coarse, middle, 0.4), fine, 0.2)
