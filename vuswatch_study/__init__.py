"""What makes and tests models. No job imports it."""
