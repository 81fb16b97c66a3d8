from accounts.models.activity import AuditEvent, Job, Receipt
from accounts.models.credentials import Key, SignInLink
from accounts.models.invitations import Invitation
from accounts.models.llm import LlmConfig, LlmUsage
from accounts.models.rate_limits import PasswordTries, RequestCount
from accounts.models.scopes import Grant, Level, Scope
from accounts.models.storage import StorageEntry
from accounts.models.teams import Agent, Member, Principal, Role, Team

__all__ = [
    "Agent",
    "AuditEvent",
    "Grant",
    "Invitation",
    "Job",
    "Key",
    "Level",
    "LlmConfig",
    "LlmUsage",
    "Member",
    "PasswordTries",
    "Principal",
    "Receipt",
    "RequestCount",
    "Role",
    "Scope",
    "SignInLink",
    "StorageEntry",
    "Team",
]
