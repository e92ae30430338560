"""A data folder as one file, and the hidden folders in which that is put together."""
