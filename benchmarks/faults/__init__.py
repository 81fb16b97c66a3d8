"""Faults on real processes: `python -m benchmarks.faults`. docs/faults.md says what each check proves."""
