"""Secrets that are stored: scanning for them after an upgrade, listing them, and cutting them out for good."""
