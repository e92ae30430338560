"""Where the records are: an SQLite file in the data folder, or PostgreSQL for several hosts."""
