"""Moving a collection to another model: while it is in use, or with the folder to itself."""
