"""How well each kind of search finds what was asked for."""
