"""How the routes receive what they take: query parameters, JSON and files."""
