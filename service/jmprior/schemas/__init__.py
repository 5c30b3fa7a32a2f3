"""The wire contract. Each request model builds its core object."""
