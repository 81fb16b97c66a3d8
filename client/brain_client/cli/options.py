"""Shared click options, and the command and group classes that add the global ones."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from brain_client.cli.invocation import Invocation

Decorated = TypeVar("Decorated", bound=Callable[..., Any])

pass_invocation = click.make_pass_decorator(Invocation, ensure=True)


def _keep(context: click.Context, parameter: click.Parameter, value: object) -> None:
    if value == "":
        # An unset shell variable must not send a customer's memory to the default scope.
        raise click.BadParameter("It is empty.")
    if value and parameter.name:
        setattr(context.ensure_object(Invocation), parameter.name, value)


def together(*options: Callable[[Any], Any]) -> Callable[[Decorated], Decorated]:
    def decorate(function: Decorated) -> Decorated:
        for option in options if isinstance(function, click.Command) else reversed(options):
            function = option(function)
        return function

    return decorate


_GLOBAL: dict[str, Any] = {"expose_value": False, "callback": _keep}
global_options = together(
    click.option("--url", metavar="URL", help="The server. Also BRAIN_URL.", **_GLOBAL),
    click.option("--agent", metavar="NAME", help="Work as this agent. Also BRAIN_AGENT.", **_GLOBAL),
    click.option("--scope", metavar="SCOPE", help="The scope to use. Also BRAIN_SCOPE.", **_GLOBAL),
    click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.", **_GLOBAL),
)
tags_option = click.option("--tag", "tags", multiple=True, help="A tag. Repeat it for more.")
reveal_option = click.option("--reveal", is_flag=True, default=None, help="Show secrets as stored, not masked.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what it would do, and change nothing.")
as_of_option = click.option("--as-of", metavar="TIME", help="What held at this date or time, rather than now.")


def limit_option(default: int = 50) -> Callable[[Decorated], Decorated]:
    kind = click.IntRange(min=1)
    return click.option("--limit", "-n", type=kind, default=default, metavar="N", help=f"At most so many ({default}).")


class Command(click.Command):
    """It takes the global options, and its function takes the Invocation first."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.callback = self.callback and pass_invocation(self.callback)
        global_options(self)

    def invoke(self, ctx: click.Context) -> Any:
        # A repeatable option that is left out is (), which the client would send as an empty list.
        ctx.params = {name: None if value == () else value for name, value in ctx.params.items()}
        return super().invoke(ctx)


class Group(Command, click.Group):
    command_class = Command
    default: str | None = None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """An option of the default command needs no command before it: `brain profile --speaker Ines`."""
        if self.default and args:
            own = {name for each in self.params for name in each.opts}
            theirs = {name for each in self.commands[self.default].params for name in each.opts}
            if args[0].startswith("-") and args[0].partition("=")[0] in theirs - own:
                args = [self.default, *args]
        return super().parse_args(ctx, args)


def command(name: str | None = None, **settings: Any) -> Callable[[Callable[..., None]], Command]:
    return click.command(name, cls=Command, **settings)


def group(name: str, about: str, *, default: str | None = None) -> Group:
    """`default` is the command to run where none is named."""

    def run_default(run: Invocation) -> None:
        context = click.get_current_context()
        if default and context.invoked_subcommand is None:
            context.invoke(made.commands[default])

    made = Group(name, help=about, callback=run_default, invoke_without_command=bool(default))
    made.default = default
    return made
