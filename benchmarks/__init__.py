"""Measurements on real cards, each beside its target. Run one as `python -m benchmarks.<name>`."""
