"""Backup and restore of the whole server. Imports no models, so it works on a database of any age."""
