from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.models import Member, Team
from brainkeep.demo import DEFAULT_NAME, cast, fill, removal
from brainkeep.server import first_run
from brainkeep.server.address import Address
from brainkeep.server.instance import Instance
from brainkeep.server.welcome import sign_in_link
from config import environment
from core.errors import Problem
from inference.embedding import ModelUnavailable


class Command(BaseCommand):
    help = "Fill a separate team with an invented month of three agents' work, and print a sign-in link."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--team", default=DEFAULT_NAME, metavar="NAME", help=f"default: {DEFAULT_NAME}")
        parser.add_argument("--remove", action="store_true", help="erase the demo team, with all that was added to it")

    def handle(self, *args: Any, team: str, remove: bool, **options: Any) -> None:
        try:
            if remove:
                removal.remove(team)
                self.stdout.write(f"The demo team {team!r} is erased.")
            else:
                self._fill(team)
        except (Problem, ModelUnavailable) as error:
            raise CommandError(str(error)) from None

    def _fill(self, name: str) -> None:
        url = Instance(environment.HOME.read()).last_url or Address().url
        if team := cast.find_demo(name):
            self.stdout.write(f"The demo team {team.name!r} exists already, and was left as it is.")
        else:
            if not User.objects.filter(is_superuser=True).exists():
                self._set_up(url)
            self.stdout.write("Filling the demo team. Its company, people and figures are all invented.")
            self.stdout.flush()
            team = fill(name)
        self._invite(team, url)

    def _set_up(self, url: str) -> None:
        if key := first_run.set_up():
            first_run.leave_brain_ready(url, key, previous_url=None)
            self.stdout.write(
                f'Made the user "{first_run.ADMIN}", and for your own work the team "{first_run.TEAM}" with the agent'
                f' "{first_run.AGENT}". Its key is shown only this once:\n  {key}'
            )

    def _invite(self, team: Team, url: str) -> None:
        admins = Member.objects.filter(team=team, is_active=True, user__is_active=True, user__is_superuser=True)
        admin = admins.order_by("user").first()
        if admin is None or admin.user is None:
            self.stdout.write("No server admin is a member of it, so there is no sign-in link.")
            return
        self.stdout.write(
            f"With `brainkeep serve` running, sign in as {admin.name} (this link works once, and ends any earlier one):"
        )
        self.stdout.write(f"  {sign_in_link(admin.user, url)}?team={team.pk}")
