"""Table files, for the gallery and the table models: reading, parsing cells, and writing back."""
