"""Learns the candidates that a search starts from. Run `python -m benchmarks.portfolio`."""
