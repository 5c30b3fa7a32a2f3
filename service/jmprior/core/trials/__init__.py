"""A planned trial: its calendar, the subjects who enter it, and how long they survive."""
