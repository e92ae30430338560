"""What routes take: parameters and bodies, and how the spec describes them."""
