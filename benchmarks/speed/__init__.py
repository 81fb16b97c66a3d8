"""Every speed target, measured against a real server. `python -m benchmarks.speed --help` says how."""
