"""Many named collections: what they cost, and what a kill leaves of them."""
