"""What a photo says about itself, in EXIF, IPTC and XMP, and the sidecars that add to it."""
