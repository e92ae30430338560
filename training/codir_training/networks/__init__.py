"""The two recipes' networks. Each takes uint8 pixels, (n, size, size, 3), as the service sends."""
