"""The vocabulary that a SigLIP model can ship: its words, and their embeddings."""
