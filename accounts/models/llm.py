from django.db import models
from django.db.models import Q

from accounts.models.teams import Team
from inference.llm import endpoint

MOST_DAILY_TOKENS = 10**12


class LlmConfig(models.Model):
    """What a server admin has set. There is one row at most, and the environment overrides it."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    url = models.CharField("URL", max_length=endpoint.URL_CHARS, blank=True)
    encrypted_key = models.TextField(blank=True, editable=False)
    model = models.CharField(max_length=endpoint.MODEL_CHARS, blank=True)
    daily_tokens = models.PositiveBigIntegerField(
        default=1_000_000, help_text="How many tokens each team may use in a day. 0 stops all calls."
    )

    class Meta:
        verbose_name = verbose_name_plural = "LLM settings"
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_llm_config")]

    def __str__(self) -> str:
        return "LLM settings"


class LlmUsage(models.Model):
    """One team's calls on one of its days."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    day = models.DateField()
    tokens = models.BigIntegerField(default=0, help_text="With those set aside for requests under way.")
    requests = models.PositiveIntegerField(default=0)
    failures_in_a_row = models.PositiveIntegerField(default=0)
    last_failure = models.TextField(blank=True)
    last_success_at = models.DateTimeField("last worked", null=True)
    paused_until = models.DateTimeField(null=True)

    class Meta:
        verbose_name = verbose_name_plural = "LLM usage"
        constraints = [models.UniqueConstraint(fields=["team", "day"], name="llm_usage_once_a_day")]

    def __str__(self) -> str:
        return f"{self.team} on {self.day}"
