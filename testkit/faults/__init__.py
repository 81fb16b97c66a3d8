"""Faults done to a real server, each with checks of what must hold afterwards."""
