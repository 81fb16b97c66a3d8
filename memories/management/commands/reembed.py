import time
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from inference import embedding
from memories.vectors.current import wanted_model
from memories.vectors.reembed import reembed

REPORT_EVERY_SECONDS = 2


class Command(BaseCommand):
    help = "Move all memories to another embedding model. Safe while serving. If interrupted, run it again to go on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--model",
            help="a sentence-transformers model, by name or folder (default: BRAIN_EMBEDDING_MODEL, or the one in use)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["model"] or wanted_model()
        if options["model"] and Path(name).expanduser().is_dir():
            # The server has a working folder of its own.
            name = str(Path(name).expanduser().absolute())
        self._reported_at = float("-inf")
        try:
            embedding.prepare(name, self._say)
            reembed(name, self._report)
        except embedding.ModelUnavailable as error:
            raise CommandError(f"{error} Nothing was lost.") from None
        self._say(f"Recall now uses {name}.")
        if settings.EMBEDDING_MODEL not in ("", name):
            self._say("BRAIN_EMBEDDING_MODEL names another model. Unset it, or the next start will switch back.")

    def _report(self, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._reported_at >= REPORT_EVERY_SECONDS:
            self._reported_at = time.monotonic()
            self._say(f"Embedded {done:,} of {total:,} memories")

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()
