"""Erasure: removing memories, subjects and whole scopes for good, on request or when their retention period ends."""
