"""Taught labels: how well they learn, and how fast."""
