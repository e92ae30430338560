"""The records, which are the truth: schema, migrations, queries and backup."""
