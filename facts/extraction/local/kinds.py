"""Entity typing: telling a place from a department or a tool, and a machine from the software on it."""

import re

from facts.extraction.local import values as v
from facts.extraction.local.phrases import chunk
from facts.extraction.local.sentences import Tokens, lowered
from facts.extraction.local.words import among, words

_UNITS = words("team squad department dept division unit group tribe guild org")
_DEPARTMENTS = words("""
    marketing finance sales engineering legal hr support operations ops devops product design accounting accounts
    procurement purchasing logistics research r&d it qa security compliance payroll recruiting recruitment management
    platform infrastructure infra data analytics communications comms pr growth billing payments treasury audit
    administration admin facilities success service services resources development relations assurance science strategy
    backend frontend sre editorial manufacturing partnerships risk tax
""")
_SOFTWARE = words("""
    python java javascript typescript node nodejs deno bun ruby rails php laravel go golang rust kotlin scala swift
    elixir erlang perl c dotnet net jvm jdk openjdk django flask fastapi spring express react vue angular svelte next
    nextjs linux ubuntu debian fedora centos rhel alpine arch nixos freebsd windows macos mac ios android iphone docker
    podman kubernetes k8s k3s nomad openshift terraform ansible nginx apache caddy tomcat gunicorn uvicorn postgres
    postgresql mysql mariadb sqlite mongodb mongo redis kafka rabbitmq elasticsearch opensearch clickhouse cassandra
    dynamodb snowflake bigquery databricks spark airflow grafana prometheus datadog sentry pagerduty splunk slack teams
    discord zoom telegram signal whatsapp mattermost skype jira confluence notion trello asana linear clickup basecamp
    airtable obsidian evernote figma miro canva photoshop salesforce hubspot zendesk sap shopify wordpress stripe git
    github gitlab bitbucket jenkins circleci gmail outlook excel sheets docs drive workspace dropbox sharepoint chrome
    firefox safari vim neovim emacs vscode code intellij pycharm cursor spotify twitter mastodon bluesky substack
    graphql grpc pytorch tensorflow webpack vite npm pnpm yarn poetry uv gpt llama x86 arm64 amd64
""")
_PROVIDERS = words("""
    aws azure gcp hetzner heroku vercel netlify cloudflare digitalocean linode ovh scaleway render railway fly ec2 ecs
    eks gke aks fargate lambda s3 rds cloud
""")
_MAKERS = words("microsoft google ms apache amazon adobe atlassian vs visual studio")
_MACHINES = words("server host machine box vm cluster node instance droplet nas pi laptop desktop mainframe vps")
_HOSTNAME = re.compile(r"localhost|[a-z][\w.-]*\d[\w.-]*|\w+([.-]\w+)+")


def _is_among(phrase: Tokens, group: frozenset[str]) -> bool:
    """Whatever its maker and its version: "Microsoft Teams", "Python 3.11", "node20", "Vue.js"."""
    named = [word.lower() for word in phrase if not word[0].isdigit()]
    named = [word for word in named[:-1] if word not in _MAKERS] + named[-1:]
    return bool(named) and bool({named[0], re.sub(r"\.js$|\.io$|-?\d+\.[\d.x]+$|[+#]+$|^\.", "", named[0])} & group)


def is_software(phrase: Tokens) -> bool:
    versioned = re.fullmatch(
        r"(gpt|llama|python|java|jdk|php|ruby|postgres|ubuntu|debian|rhel|windows)-?\d+ ", lowered(phrase)
    )
    is_machine = len(phrase) > 1 and phrase[-1] in _MACHINES
    return bool(versioned) or (_is_among(phrase, _SOFTWARE) and not is_machine)


def is_department(phrase: Tokens) -> bool:
    return phrase[-1].lower() in _DEPARTMENTS | _UNITS


def is_no_place(phrase: Tokens) -> bool:
    # "Spring Hill" only shares a word with a tool.
    is_short = len([word for word in phrase if word.lower() not in _MAKERS and not word[0].isdigit()]) <= 1
    is_tool = is_short and (is_software(phrase) or _is_among(phrase, _PROVIDERS))
    return is_tool or is_department(phrase) or (phrase[-1].lower() == "cloud" and phrase[0].lower() in _MAKERS)


def department(tokens: Tokens) -> v.Read:
    phrase, rest = chunk(tokens)
    return (phrase, rest) if phrase and is_department(phrase) and tokens[0] not in ("a", "an") else v.NOTHING


def software(tokens: Tokens) -> v.Read:
    phrase, rest = v.thing(tokens)
    return (phrase, rest) if phrase and is_software(phrase) else v.NOTHING


def machine(tokens: Tokens) -> v.Read:
    """ "web-03", "10.0.0.7", "the build server"."""
    phrase, rest = v.thing(tokens)
    if not phrase or is_software(phrase) or _is_among(phrase[-1:], _PROVIDERS):
        return v.NOTHING
    is_hostname = _HOSTNAME.fullmatch(phrase[-1].lower()) and not v.shaped(r"v?\d+(\.[\dx]+){0,2}")(phrase[-1:])[0]
    return (phrase, rest) if is_hostname or among(phrase[-1], _MACHINES) or phrase[0] in _MACHINES else v.NOTHING


def provider(tokens: Tokens) -> v.Read:
    phrase, rest = v.thing(tokens)
    return (phrase, rest) if phrase and any(_is_among([word], _PROVIDERS) for word in phrase) else v.NOTHING


host = v.either(machine, provider)
