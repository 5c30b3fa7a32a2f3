"""A specification as code for the software that will fit it."""

TARGETS: dict[str, object] = {}
