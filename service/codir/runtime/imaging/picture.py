"""An upright sRGB picture of a size worth working on, and what size that is."""

from dataclasses import dataclass
from io import BytesIO
from typing import Self

from PIL import Image

from codir.runtime.imaging import orientation, pixels

Size = tuple[int, int]

PREVIEW_SIDE = 512
_NETWORK_SIDE = 299  # The largest usual input of a network.
# An eighth of a phone's 12 megapixels. It makes do for a preview, since a quarter costs far more.
_LEAST_PREVIEW_SIDE = 500


@dataclass(frozen=True)
class Picture:
    """A photo, ready for the network.

    `image` is upright 8-bit sRGB. It is reduced when the original is large, and squeezed too when
    that is a very long panorama; `width` and `height` are always the upright original's.
    """

    image: Image.Image
    width: int
    height: int

    @classmethod
    def from_image(cls, image: Image.Image, size: Size | None = None) -> Self:
        """Convert the current frame of `image`, leaving it as it is. A draft was once `size`."""
        image.load()  # first, because loading a TIFF turns it and drops its orientation tag
        size, turn = size or image.size, orientation.turn(image)
        factor = reduction(image.size)
        factors = max(factor, image.width // 4096), max(factor, image.height // 4096)
        small = pixels.to_srgb(image, factors)
        width, height = size[::-1] if turn in orientation.SWAPPING_SIDES else size
        return cls(small if turn is None else small.transpose(turn), width, height)

    def turned(self, turn: int) -> Self:
        """Return it turned further, by one of EXIF's eight orientations."""
        size = (self.height, self.width) if turn > 4 else (self.width, self.height)
        return type(self)(orientation.turned(self.image, turn), *size)

    @property
    def is_placeholder(self) -> bool:
        """Whether this is a thumbnail, with too few pixels for a preview."""
        return max(self.image.size) < min(_LEAST_PREVIEW_SIDE, max(self.width, self.height))

    def preview(self) -> bytes:
        """Return a JPEG of at most 512 px a side, with no EXIF or other metadata."""
        scale = min(PREVIEW_SIDE, max(self.image.size)) / max(self.width, self.height)
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        jpeg = BytesIO()
        self.image.resize(size, Image.Resampling.BICUBIC).save(jpeg, "JPEG", quality=85)
        return jpeg.getvalue()


def reduction(size: Size) -> int:
    """Return the largest whole factor that leaves enough for the preview and for the network."""
    return max(1, min(max(size) // PREVIEW_SIDE, min(size) // _NETWORK_SIDE))


def is_enough(size: Size) -> bool:
    """Whether a size will do for both the preview and the network."""
    return max(size) >= PREVIEW_SIDE and min(size) >= _NETWORK_SIDE


def draft_size(size: Size) -> Size:
    """Return the size to ask of libjpeg, which scales by 1/2, 1/4 or 1/8 as it decodes."""
    eighth = max(size) >= 8 * _LEAST_PREVIEW_SIDE and min(size) >= 8 * _NETWORK_SIDE
    factor = 8 if eighth else reduction(size)
    return size[0] // factor, size[1] // factor
