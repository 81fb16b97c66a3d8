"""What both the tests and the benchmarks use. Neither of those imports the other."""
