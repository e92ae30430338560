"""A trained model on disk, and its networks assembled for this machine."""
