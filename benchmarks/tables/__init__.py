"""The table models: accuracy, regression, text and dates, and speed."""
