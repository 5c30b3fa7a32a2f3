"""Checks jmprior's answers against an independent oracle and against R. See docs/reference/validation.md."""
