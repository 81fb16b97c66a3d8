"""Webhooks: events sent to a URL, signed by the Standard Webhooks scheme."""
