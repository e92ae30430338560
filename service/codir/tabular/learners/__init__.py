"""What is fitted on the encoded rows: the blends, their members, and the paper's classifier."""
