"""Copies of one picture: resized, recompressed or lightly cropped."""
