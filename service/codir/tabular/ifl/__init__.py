"""Inverse feature learning: clusters, trials and distances, as features of a row."""
