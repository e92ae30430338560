"""The encoded rows that a fit works on: their folds, samples and scaling."""
