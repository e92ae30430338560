"""Where images are kept: records in SQLite, which are the truth, and an index of them in Qdrant."""
