"""All that is needed of a picture once it is decoded: the network's input, and what is stored."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from PIL import Image

from codir.runtime.imaging.metadata.values import Value
from codir.runtime.imaging.picture import Picture


def squash(image: Image.Image, size: int) -> np.ndarray:
    """Resize an image to a network's input, (size, size, 3) in uint8, without cropping it."""
    return np.array(image.resize((size, size), Image.Resampling.BICUBIC))


@dataclass(frozen=True, eq=False)
class Decoded:
    """A photo that is ready for the network. It holds neither the file nor the whole picture."""

    pixels: np.ndarray  # (side, side, 3) in uint8
    width: int  # Of the upright original.
    height: int
    preview: bytes = b""
    is_placeholder: bool = False  # The preview is only the file's thumbnail.
    metadata: dict[str, Value] = field(default_factory=dict)

    @classmethod
    def of(cls, picture: Picture, side: int, metadata: dict[str, Value] | None = None) -> Self:
        """Resize a picture for a network. Given its file's `metadata`, make its preview too."""
        resized = squash(picture.image, side), picture.width, picture.height
        if metadata is None:
            return cls(*resized)
        return cls(*resized, picture.preview(), picture.is_placeholder, metadata)
