"""That every `brain` command is in the manual is tested with the command, in tests/client."""

import re

import click
from django.core.management import get_commands

from brain_client.cli import brain
from brainkeep.cli import USAGE
from tests.docs.pages import PAGES, ROOT, code


def shown(program):
    """The words after each call of `program` in the manual, without quoted text and comments."""
    for page in PAGES:
        for text in code(page):
            bare = re.sub(r"\"[^\"]*\"|'[^']*'", "TEXT", text.replace("\\\n", " "))
            starts = r"(?:^|[|(] ?|bin/|[A-Z_]+=\S+ )"
            for call in re.findall(rf"{starts}{program} +([^\n|#)]+)", bare, re.MULTILINE):
                yield re.sub(r"[\[\]]", "", call).split()


def our_server_commands():
    listed = set(re.findall(r"^  ([a-z]+)  ", USAGE, re.MULTILINE))
    ours = {name for name, app in get_commands().items() if (ROOT / app.split(".")[0]).is_dir()}
    # `brainkeep worker` runs that one.
    return listed | ours - {"qcluster"}


def test_every_brainkeep_command_is_in_the_manual():
    assert {"serve", "createkey"} <= our_server_commands()
    assert our_server_commands() - {words[0] for words in shown("brainkeep")} == set()


def test_every_brainkeep_command_in_the_manual_exists():
    named = {words[0] for words in shown("brainkeep") if re.fullmatch("[a-z_]+", words[0])}

    assert named - our_server_commands() - set(get_commands()) == set()


def unknown_to_brain(words):
    command, rest = brain, iter(words)
    for word in rest:
        options = {name: option for option in command.params for name in [*option.opts, *option.secondary_opts]}
        if re.match("--?[a-z]", word) and word != "--help":
            if word not in options:
                return word
            if not options[word].is_flag:
                next(rest, None)
        elif isinstance(command, click.Group) and re.fullmatch("[a-z][a-z-]*", word):
            if word not in command.commands:
                return word
            command = command.commands[word]
    return None


def test_every_brain_command_and_option_in_the_manual_exists():
    calls = list(shown("brain"))

    assert ["facts", "get", "Mae", "birthday"] in calls
    assert (unknown_to_brain(["facts", "got"]), unknown_to_brain(["store", "TEXT", "--titel"])) == ("got", "--titel")
    assert [words for words in calls if unknown_to_brain(words)] == []
