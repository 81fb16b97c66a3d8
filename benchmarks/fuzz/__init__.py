"""Damaged files and odd dates by the thousand. Run `python -m benchmarks.fuzz --help`."""
