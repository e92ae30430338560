"""The HTTP front. `app.create_app` puts it together, and `server.serve` runs it."""
