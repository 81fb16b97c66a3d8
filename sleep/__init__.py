"""Sleep: the cycle of upkeep that the worker runs over a scope."""
