from django.db import models

from accounts.models.teams import Principal, Role, Team


class Invitation(models.Model):
    """A link that makes one person a member. A used one is kept, as it says whose account the team did not make."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    inviter = models.ForeignKey(Principal, models.CASCADE, related_name="+")
    role = models.CharField(max_length=6, choices=Role)
    label = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    member = models.OneToOneField(Principal, models.CASCADE, null=True, related_name="invitation")
    had_account = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Invitation to {self.team} as {self.role}"
