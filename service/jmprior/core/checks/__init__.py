"""The checks behind every finding. Each operation runs those that apply to it."""
