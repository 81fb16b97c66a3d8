"""The whole server in one file, and back again. Imports no models, so it works on a database of any age."""
