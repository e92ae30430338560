"""From a file to its factors: image decoding, the bundle, and the network that runs."""
