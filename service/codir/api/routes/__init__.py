"""The routes, a subject a file. Each parses a request and calls one use case."""
