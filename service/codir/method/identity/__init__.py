"""Whether two pictures are one: as `versions` of each other, or more strictly as `copies`."""
