"""Damaged files and odd dates by the thousand. Run `python -m tests.fuzz --help`."""
