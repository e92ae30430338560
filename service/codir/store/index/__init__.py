"""The search index in Qdrant, which the records can always rebuild."""
