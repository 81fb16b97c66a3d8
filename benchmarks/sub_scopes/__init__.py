"""Reading and sleeping over thousands of sub-scopes, such as one for each customer."""
