"""Timings, beside the tools that users would pick instead. See docs/reference/performance.md."""
