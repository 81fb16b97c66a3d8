from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from brainkeep.server.address import Address
from brainkeep.server.instance import Instance
from brainkeep.server.welcome import sign_in_link
from config import environment


class Command(BaseCommand):
    help = "Print a new one-time sign-in link."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", nargs="?", help="who it signs in (default: the first server admin)")

    def handle(self, *args: Any, username: str | None, **options: Any) -> None:
        active = User.objects.filter(is_active=True).order_by("pk")
        user = (active.filter(username=username) if username else active.filter(is_superuser=True)).first()
        if user is None and username:
            raise CommandError(f"There is no active user {username!r}.")
        if user is None:
            raise CommandError("There is no server admin. The first `brainkeep serve` or `web` makes one.")
        self.stdout.write(sign_in_link(user, Instance(environment.HOME.read()).last_url or Address().url))
