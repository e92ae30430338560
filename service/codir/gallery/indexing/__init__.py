"""Keeping a collection in step with folders of photos."""
