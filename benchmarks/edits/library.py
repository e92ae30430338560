"""COCO's photos as a collection holds them, with what their annotators say of each."""

import re
from collections import Counter
from functools import cache

import numpy as np

from codir.gallery import stored_images
from codir.runtime.text import PROMPT

HITS = 10


class Library:
    """The captioned photos of a split that are stored in `gallery`. A photo is its row here."""

    def __init__(self, gallery, photo_set):
        self.gallery, self.model = gallery, gallery.core.model
        with gallery.core.database.read() as records:
            stored = {record.name: record for record in records.after(0, 100_000)}
        self.photos = [x for x in photo_set.photos if x.captions and x.path.name in stored]
        self.records = [stored[photo.path.name] for photo in self.photos]
        self.rows = {record.id: row for row, record in enumerate(self.records)}
        self._captions = [" | ".join(photo.captions).lower() for photo in self.photos]
        self.objects = sorted(gallery.core.taxonomy().objects)
        self.counts = [Counter(box.label for box in photo.boxes) for photo in self.photos]
        self.areas = [_largest_boxes(photo) for photo in self.photos]
        stored_embeddings = np.array([stored_images.embedding(x) for x in self.records])
        self.embeddings = self.model.readout.centred_embedding(stored_embeddings)
        self.saying, self.embed = cache(self._saying), cache(self._embed)

    def having(self, thing, area=0.0):
        """The photos in which a box of `thing` covers more than this share."""
        return {row for row, areas in enumerate(self.areas) if areas.get(thing, -1) >= area}

    def subject(self, row):
        """A photo's largest object that a caption names, other than a person."""
        areas = self.areas[row]
        named = [x for x in areas if x != "person" and row in self.saying(f"{noun(x)}e?s?")]
        return max(named, key=areas.get, default=None)

    def search(self, without=None, **request):
        """The first captioned hits of a search whose ids are given as rows, and its answer."""
        ids = {x: self.records[row].id for x, row in request.items() if x == "id"}
        ids |= {
            x: [self.records[row].id for row in rows]
            for x, rows in request.items()
            if x in ("like", "unlike")
        }
        found = self.gallery.search(**request | ids, limit=4 * HITS)
        rows = (self.rows[x.id] for x in found.hits if x.id in self.rows)
        return [row for row in rows if row != without][:HITS], found

    def word(self, text):
        return self.embed(PROMPT.format(text))

    def nearest(self, vector, without=()):
        """The first hits by the cosine of the backbone's embeddings alone."""
        order = np.argsort(-(self.embeddings @ vector))[: HITS + len(without)]
        return [row for row in order.tolist() if row not in without][:HITS]

    def _embed(self, text):
        """Centred, as the photos' embeddings are, which helps the rival too."""
        return self.model.text.embed(text) - self.model.readout.mean_text

    def _saying(self, pattern):
        words = re.compile(rf"\b(?:{pattern})\b")
        return {row for row, text in enumerate(self._captions) if words.search(text)}


def noun(label):
    return label.rpartition(" ")[2]


def _largest_boxes(photo):
    areas = {}
    for label, left, top, right, bottom in photo.boxes:
        areas[label] = max(areas.get(label, 0), (right - left) * (bottom - top))
    return areas
