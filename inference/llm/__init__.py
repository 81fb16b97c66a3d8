"""A client for OpenAI-compatible chat completions. Callers go through accounts.llm, which keeps the budget."""
