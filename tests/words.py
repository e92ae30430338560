"""A tiny vocabulary, for the model in tests/samples/text-bundle."""

import shutil

import numpy as np
from safetensors.numpy import save_file

from codir.runtime.bundle.files import ARRAYS, MANIFEST, Bundle, sha256
from codir.runtime.bundle.manifest import Facet
from codir.runtime.model import Model
from codir.runtime.readout.vocabulary import WORD_EMBEDDINGS
from codir.runtime.text import PROMPT

WORDS = {
    "animal": {"bird": "animal", "dog": "animal", "cat": "animal"},
    "weather": {"winter": None, "snow": "winter", "night": None},
}


def write_words_bundle(text_bundle, out):
    """Returns `out`."""
    bundle = Bundle.find(shutil.copytree(text_bundle, out))
    tower = Model(bundle).text
    meanings = [tower.embed(PROMPT.format(word)) for words in WORDS.values() for word in words]
    meanings[3] *= 0  # The tiny text side has never read "winter".
    arrays = {WORD_EMBEDDINGS: np.array(meanings, np.float16)}
    arrays["label_looks"] = np.zeros_like(bundle.arrays["label_meanings"])
    save_file(bundle.arrays | arrays, out / ARRAYS)
    changed = {
        "id": f"with-a-vocabulary{'-and-regions' * bundle.manifest.regions}",
        "encoder_id": f"{bundle.id} with a vocabulary",
        "files": bundle.manifest.files | {ARRAYS: sha256(out / ARRAYS)},
        "vocabulary": {
            x: Facet(floor=0.08, reach=1, tie=0.005, rivals=0, words=WORDS[x]) for x in WORDS
        },
    }
    (out / MANIFEST).write_text(bundle.manifest.model_copy(update=changed).model_dump_json())
    return out
