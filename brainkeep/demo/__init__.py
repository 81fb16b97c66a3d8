"""A sample team. Its company, people, customers and figures are all invented."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from accounts.models import Team

DEFAULT_NAME = "Demo"


def fill(name: str = DEFAULT_NAME) -> "Team":
    """Make the team and its month. A demo team of that name is returned as it is; any other is a Conflict."""
    # Django imports an app's package before its models can be.
    from brainkeep.demo import populate

    return populate.fill(name)
