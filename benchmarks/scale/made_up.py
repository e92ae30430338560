"""Records that are made from real ones. The same number always gives the same record."""

from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256

import numpy as np

from codir.gallery import stored_images
from codir.method.factors import Factors
from codir.method.vectors import unit
from codir.runtime.model import Encoding
from codir.store.records.record import Analysis, Record

NOISE = 0.03  # Of the spread of each column of U and each row of V.
# Making factors up takes longer than storing them, so they come again, each time with a new look.
VARIANTS = 100_000
ALBUMS = 100
YEAR = 365.25 * 86_400


class Maker:
    def __init__(self, real, readout):
        self.real, self.readout, self._variants = real, readout, {}
        self._encodings = [*map(stored_images.encoding, real)]
        factors = (encoding.factors for encoding in self._encodings)
        self._spreads = [(x.u.std(axis=0), x.v.std(axis=1, keepdims=True)) for x in factors]

    def record(self, number):
        if (variant := number % VARIANTS) not in self._variants:
            self._variants[variant] = self._variant(variant)
        origin, packed, scores, labels = self._variants[variant]
        chance, look = np.random.default_rng(VARIANTS + number), self._encodings[origin].embedding
        if look is not None:  # Moved toward another photo's, so that no two records tie.
            other = self._encodings[chance.integers(len(self.real))].embedding
            look = look.astype(np.float32) + chance.uniform(0, 0.5) * other.astype(np.float32)
            look = unit(look.reshape(-1, self.readout.background.shape[1])).ravel().astype("<f2")
        vector = self.readout.space.vector(Encoding(Factors.from_bytes(packed), look), scores)
        analysis = Analysis(labels, vector, packed, None if look is None else look.tobytes())
        taken = datetime.fromtimestamp(int(chance.uniform(35, 55) * YEAR), UTC)  # 2005 to 2024
        metadata = {"album": int(chance.integers(ALBUMS)), "taken_at": taken.isoformat()}
        content = replace(
            self.real[origin].content,
            hash=sha256(b"%d" % number).hexdigest(),
            exif={},
            analysis=analysis,
        )
        return Record(str(number), f"{number}.jpg", content, metadata, uploaded=True)

    def _variant(self, number):
        chance, readout = np.random.default_rng(number), self.readout
        origin, other = chance.integers(len(self.real), size=2)
        real, (u_spread, v_spread) = self._encodings[origin].factors, self._spreads[origin]
        u = real.u + NOISE * u_spread * chance.standard_normal(real.u.shape, np.float32)
        v = real.v + NOISE * v_spread * chance.standard_normal(real.v.shape, np.float32)
        factors = Factors(u, real.s, v)
        labels = [x for x in self.real[other].content.analysis.labels if x in readout.labels]
        if number % 2 and labels:
            added = readout.labels.row(labels[chance.integers(len(labels))])
            factors = readout.method(None).edit(factors, [added], [])
        packed = factors.to_bytes()
        scores = readout.scores(Factors.from_bytes(packed))
        shown = np.flatnonzero(readout.present(scores))
        return origin, packed, scores, {readout.labels.names[i]: float(scores[i]) for i in shown}
