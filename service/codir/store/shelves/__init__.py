"""Named files that are replaced whole, such as table models: in a folder, or in PostgreSQL."""
