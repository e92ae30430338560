"""What runs a network: one file an engine, and the choice among them."""
