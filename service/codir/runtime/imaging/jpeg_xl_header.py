"""The header of a JPEG XL codestream (ISO/IEC 18181-1), of which imagecodecs tells nothing."""

from io import BytesIO
from typing import NamedTuple

from codir.runtime.imaging import colour_spaces, containers
from codir.runtime.imaging.colour_spaces import ColourSpace

_MAX_BYTES = 4096
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_ALPHA, _SPOT_COLOUR, _FILTER_ARRAY = 0, 2, 5  # Kinds of extra channel.
_GREY, _CUSTOM = 1, 2


class Header(NamedTuple):
    """A picture's size before any turn, and what the decoder's values will mean."""

    size: tuple[int, int]
    bits: int = 8
    has_alpha: bool = False
    is_grey: bool = False
    space: ColourSpace | None = ColourSpace()  # None: that of the file's ICC profile.


class _Bits:
    """A stream of bits, the lowest first. Past its end they are zeros."""

    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int = 1) -> int:
        self._rest, value = divmod(self._rest, 1 << count)
        return value

    def field(self, counts: tuple[int, ...], offsets: tuple[int, ...] = (0, 0, 0, 0)) -> int:
        """Return a number, for which two bits choose the count of bits and the offset."""
        choice = self.take(2)
        return self.take(counts[choice]) + offsets[choice]

    def enum(self) -> int:
        return self.field((0, 0, 4, 6), (0, 1, 2, 18))


def read(data: bytes) -> Header:
    """Return the header of a bare codestream, or of one in boxes."""
    if data.startswith(b"\0"):
        file = BytesIO(data)
        parts = [box for box in containers.boxes(file) if box.kind in (b"jxlc", b"jxlp")]
        # A codestream in pieces has each one's number before it.
        data = b"".join(x.read(file, _MAX_BYTES)[4 * (x.kind == b"jxlp") :] for x in parts[:100])
    bits = _Bits(data[2:_MAX_BYTES])
    size = _size(bits)
    if bits.take():  # All is as by default.
        return Header(size)
    if bits.take():
        _skip_presentation(bits)
    depth = _depth(bits)
    bits.take()
    extra = [_extra_channel(bits) for _ in range(bits.field((0, 0, 4, 12), (0, 1, 2, 1)))]
    return Header(size, depth, _ALPHA in extra, *_colours(bits))


def _size(bits: _Bits) -> tuple[int, int]:
    def side() -> int:
        return 8 * (bits.take(5) + 1) if in_eighths else bits.field((9, 13, 18, 30)) + 1

    in_eighths = bits.take()
    height = side()
    if not (ratio := bits.take(3)):
        return side(), height
    across, down = _RATIOS[ratio - 1]
    return height * across // down, height


def _skip_presentation(bits: _Bits) -> None:
    """Pass over the orientation, the size to show at, the preview's size and the frame rate."""
    bits.take(3)
    if bits.take():
        _size(bits)
    if bits.take():
        side = (0, 0, 5, 9) if bits.take() else (6, 8, 10, 12)
        bits.field(side)
        if not bits.take(3):
            bits.field(side)
    if bits.take():
        for counts in (0, 0, 10, 30), (0, 0, 8, 10), (0, 3, 16, 32):
            bits.field(counts)
        bits.take()


def _depth(bits: _Bits) -> int:
    """Return the bits of a whole-numbered sample. For a float, the number means nothing."""
    is_float = bits.take()
    depth = bits.field((0, 0, 0, 6), (8, 10, 12, 1))
    bits.take(4 * is_float)
    return depth


def _extra_channel(bits: _Bits) -> int:
    """Return an extra channel's kind, and pass over its depth, scale, name and parameters."""
    if bits.take():
        return _ALPHA
    kind = bits.enum()
    _depth(bits)
    bits.field((0, 0, 0, 3))
    bits.take(8 * bits.field((0, 4, 5, 10), (0, 0, 16, 48)))
    bits.take({_ALPHA: 1, _SPOT_COLOUR: 64}.get(kind, 0))
    if kind == _FILTER_ARRAY:
        bits.field((0, 2, 4, 8))
    return kind


def _colours(bits: _Bits) -> tuple[bool, ColourSpace | None]:
    """Return whether the picture is grey, and the colour space in which libjxl gives it."""
    is_lossy = bits.take()
    if bits.take():
        return False, ColourSpace()
    has_profile, is_grey = bits.take(), bits.enum() == _GREY
    if has_profile:  # libjxl gives a lossy picture in linear sRGB, whatever its profile.
        return is_grey, ColourSpace(transfer=colour_spaces.LINEAR) if is_lossy else None
    white = _coordinates(bits, 2) if bits.enum() == _CUSTOM else colour_spaces.D65
    code = 0 if is_grey else bits.enum()
    named = colour_spaces.PRIMARIES.get(code, colour_spaces.BT709)
    primaries = _coordinates(bits, 6) if code == _CUSTOM else named
    if bits.take():
        return is_grey, ColourSpace(primaries, gamma=1e7 / max(1, bits.take(24)), white=white)
    return is_grey, ColourSpace(primaries, bits.enum(), white=white)


def _coordinates(bits: _Bits, count: int) -> tuple[float, ...]:
    """Return chromaticities, which are kept in millionths with the sign in the lowest bit."""
    packed = [bits.field((19, 19, 20, 21), (0, 2**19, 2**20, 2**21)) for _ in range(count)]
    return tuple((~(x >> 1) if x & 1 else x >> 1) / 1e6 for x in packed)
