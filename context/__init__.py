"""Prompt context: the one call that an agent makes before it answers."""
