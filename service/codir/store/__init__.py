"""Where images are kept: records in SQLite, which are the truth, and an index of them in Qdrant."""

from codir.errors import Unavailable


class InUse(Unavailable):
    """Another process holds the data folder."""
