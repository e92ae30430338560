"""Photo files: finding them, decoding them, and what they say about themselves."""
