"""The admin pages of the accounts. Importing a module registers its pages."""

from accounts.admin import activity, keys, llm, members, scopes, teams, users

__all__ = ["activity", "keys", "llm", "members", "scopes", "teams", "users"]
