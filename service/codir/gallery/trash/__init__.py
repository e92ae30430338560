"""The trash: where images go when they are deleted or lose their files, and how they return."""
