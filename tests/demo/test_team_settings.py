from importlib.resources import files

from django.contrib.auth.models import User
from django.utils import timezone

from accounts.keys import authenticate
from accounts.teams import ensure_team
from brainkeep.demo import cast, populate, removal, script, team_settings
from brainkeep.demo.actions import VERBS, ActionContext, ScriptState
from memories.models import Reflection, Update
from oauth.models import Consent
from tests.dashboard.browser import signed_in
from webhooks.models import Delivery, Webhook


def test_the_demo_shows_changes_and_settings_that_send_nothing_and_admit_nobody(db):
    admin, team, story = User.objects.create_superuser("root"), ensure_team("Demo"), ScriptState()
    support, now = authenticate(cast.assemble(team)["support"]), timezone.now()
    text = files("brainkeep.demo").joinpath("month/changes.txt").read_text("utf-8")
    for line in script._parse(text, script.Calendar(now)):
        VERBS[line.verb](ActionContext(story, support, line.scope, line.at), *line.cells, **line.options)
    populate._sleep(team)
    assert Update.objects.filter(earlier__content="I live in Leeds.")
    Reflection.objects.create(
        team=team, scope=support.scope_to_write(), kind=Reflection.Kind.values[0], text="A thought", usefulness=1
    )

    team_settings.set_up(team, now)
    webhook, client = Webhook.objects.get(), signed_in(admin)
    assert not webhook.is_on and Delivery.objects.exists() and not Delivery.objects.filter(state="pending")
    assert not team.allows_oauth and not Consent.objects.exists() and team.storage_cap_mb
    assert "OAuth: assistant.example" in client.get("/settings", follow=True).text
    assert "410 Gone" in client.get(f"/settings/webhooks/{webhook.uid}").text
    removal.remove("Demo")
