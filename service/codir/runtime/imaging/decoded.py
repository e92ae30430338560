"""All that is needed of a picture once it is decoded: the network's input, and what is stored."""

from dataclasses import dataclass, field, replace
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
    def of(cls, picture: Picture, side: int) -> Self:
        """Resize a picture for a network."""
        return cls(squash(picture.image, side), picture.width, picture.height)

    def to_store(self, picture: Picture, metadata: dict[str, Value]) -> Self:
        """Return it with the picture's preview, and with its file's `metadata`."""
        preview, is_placeholder = picture.preview(), picture.is_placeholder
        return replace(self, preview=preview, is_placeholder=is_placeholder, metadata=metadata)
