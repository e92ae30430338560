"""The ICC profile inside a JPEG XL file, which imagecodecs does not hand out.

The profile is entropy-coded, so this asks the libjxl that imagecodecs has loaded (jxl/decode.h).
"""

from ctypes import CDLL, byref, c_size_t, c_void_p, create_string_buffer

from codir.errors import UnreadableFile
from codir.runtime.imaging.containers import MAX_UNPACKED

_COLOR_ENCODING = 0x100  # JXL_DEC_COLOR_ENCODING
_ORIGINAL = 0  # JXL_COLOR_PROFILE_TARGET_ORIGINAL


def read(data: bytes) -> bytes | None:
    """Return the file's profile, or None if it is damaged or too large. No pixel is decoded."""
    from imagecodecs import _jpegxl

    # A library's symbols include those of the libraries that it links, but not on Windows.
    libjxl = CDLL(_jpegxl.__file__)
    if not hasattr(libjxl, "JxlDecoderCreate"):
        raise UnreadableFile(
            "on this system, the colour profile of a lossless JPEG XL file is out of reach. "
            "Export it as PNG or TIFF"
        )
    libjxl.JxlDecoderCreate.restype = c_void_p
    decoder, size = c_void_p(libjxl.JxlDecoderCreate(None)), c_size_t()
    if not decoder:
        raise MemoryError
    try:
        libjxl.JxlDecoderSubscribeEvents(decoder, _COLOR_ENCODING)
        libjxl.JxlDecoderSetInput(decoder, data, c_size_t(len(data)))
        if libjxl.JxlDecoderProcessInput(decoder) != _COLOR_ENCODING:
            return None
        libjxl.JxlDecoderGetICCProfileSize(decoder, _ORIGINAL, byref(size))
        if not 0 < size.value <= MAX_UNPACKED:
            return None
        profile = create_string_buffer(size.value)
        libjxl.JxlDecoderGetColorAsICCProfile(decoder, _ORIGINAL, profile, size)
        return profile.raw
    finally:
        libjxl.JxlDecoderDestroy(decoder)
