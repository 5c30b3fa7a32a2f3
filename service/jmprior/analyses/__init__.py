"""The questions that the service answers. Each takes core objects and returns a typed result."""
