"""Working on a collection as a library: many photos at once, their files, and exports."""
