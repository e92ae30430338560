"""`codir.connect`: a gallery and table models behind a running service."""
