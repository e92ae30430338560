"""From a trained network to the bundle that the service loads."""
