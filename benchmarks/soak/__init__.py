"""Mixed clients on one server for minutes on end: `python -m benchmarks.soak`."""
