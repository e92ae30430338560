"""Searching by a box, teaching from boxes, and showing where things are."""
