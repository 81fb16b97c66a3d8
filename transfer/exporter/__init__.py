"""Export: everything that a caller may see, as JSON Lines, Markdown or CSV."""
