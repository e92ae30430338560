"""From a network's output to tags, search vectors and queries. Needs no network."""
