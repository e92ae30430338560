"""Tag photos, search them with one object swapped for another, and classify tables."""
