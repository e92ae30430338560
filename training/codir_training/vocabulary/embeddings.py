"""Where SigLIP's text side puts texts. Each is computed once, and kept in the cache."""

import numpy as np
import torch

from codir.files import replacing
from codir.settings import Settings
from codir_training.networks.pretrained import Pretrained
from codir_training.networks.siglip import SiglipText
from codir_training.stamps import fingerprint
from codir_training.world import World

_BATCH = 8


def text_embeddings(source: Pretrained, texts: list[str], world: World) -> np.ndarray:
    """Return the embeddings of `texts`, (texts, width), at unit length."""
    folder = Settings.read().cache_dir / "features" / fingerprint(source.revision, "texts")
    files = {text: folder / fingerprint(text) for text in texts}
    if missing := [text for text, file in files.items() if not file.exists()]:
        tower = SiglipText(source).to(world.device)
        batches = [missing[at : at + _BATCH] for at in range(0, len(missing), _BATCH)]
        for batch in world.track(batches, f"Reading {len(missing)} words"):
            with torch.inference_mode(), world.autocast():
                found = tower(tower.tokens(batch).to(world.device))["meaning"].cpu().numpy()
            for text, meaning in zip(batch, found, strict=True):
                with replacing(files[text], durable=False) as path:
                    meaning.astype("<f4").tofile(path)
    return np.array([np.fromfile(files[text], "<f4") for text in texts])
