"""What only the administrator does: managing collections and keys."""
