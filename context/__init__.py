"""Prompt context: the one call that an agent makes before it answers."""

from context.builder import Context, build_context

__all__ = ["Context", "build_context"]
