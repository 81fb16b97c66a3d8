"""What pages say about things that are absent, switched off or elsewhere."""

from accounts.models import Key, Principal, Team
from tests.dashboard.browser import Reader


def test_oauth_connection_is_shown_as_paused_while_the_team_has_oauth_off(ana):
    Key.objects.filter(principal=ana.principal).update(oauth_host="assistant.example")
    for allowed in (False, True):
        Team.objects.update(allows_oauth=allowed)
        assert ("Paused while" in Reader(ana).see("/settings")) is not allowed


def test_admin_shows_a_key_as_paused_while_it_is_refused(ana, bud):
    def listed(state):
        return Reader(ana).see("/admin/accounts/key/", state=state).count(f'class="state state-{state}"')

    assert (listed("active"), listed("paused")) == (2, 0)
    Key.objects.filter(principal=ana.principal).update(oauth_host="assistant.example")
    assert (listed("active"), listed("paused")) == (1, 1)
    Team.objects.update(allows_oauth=True)
    assert (listed("active"), listed("paused")) == (2, 0)
    Principal.objects.filter(pk=bud.principal.pk).update(is_active=False)
    assert (listed("active"), listed("paused")) == (1, 1)


def test_empty_profiles_page_speaks_only_of_the_chosen_scope(ana):
    assert "No profiles yet" in Reader(ana).see("/profiles")
    assert "No profiles in this scope" in Reader(ana).see("/profiles", scope="shared")


def test_admin_index_leads_to_webhooks(ana):
    assert 'href="/settings/webhooks"' in Reader(ana).see("/admin/")
