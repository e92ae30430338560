"""Labels beyond what the model says: marks, taught labels, review and suggestions."""
