"""Faults on real processes: `python -m benchmarks.faults`. docs/benchmarks.md says what it checks."""
