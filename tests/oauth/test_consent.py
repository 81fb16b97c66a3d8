from accounts.models import Key, Team
from accounts.teams import add_member
from sso.models import Requirement
from tests.callers import ok
from tests.dashboard.browser import MARKUP
from tests.oauth.assistant import register, sent_back

NOTE = {"content": "The boiler was serviced in March"}


def test_the_page_names_the_client_as_text_and_where_access_goes(assistant, eli):
    assistant.client_id = ok(register(client_name=MARKUP))["client_id"]
    page = assistant.page(eli).text
    assert "&lt;img" in page and MARKUP not in page
    assert "<strong>assistant.example</strong>" in page


def test_saying_no_makes_no_key(assistant, eli):
    answer = sent_back(assistant.consent(eli, allow=None))
    assert (answer["error"], answer["state"], answer["iss"]) == ("access_denied", "s1", "http://testserver")
    assert not Key.objects.exclude(oauth_host="").exists()


def test_a_bad_request_is_explained_and_redirects_nowhere(assistant, eli):
    for query, why in [
        ({"redirect_uri": "https://other.example/callback"}, "Mismatching redirect URI"),
        ({"redirect_uri": "https://assistant.example:x/callback"}, "Invalid redirect URI"),
        ({"resource": "https://other.example/mcp"}, "gives tokens for http://testserver/mcp alone"),
        ({"code_challenge": None}, "Code challenge required"),
        ({"code_challenge_method": "plain"}, "S256"),
        ({"code_challenge": "é" * 200}, "S256"),
        ({"response_type": "token"}, "unauthorized_client"),
    ]:
        for response in (assistant.page(eli, **query), assistant.consent(eli, query)):
            assert response.status_code == 400 and why in response.text, query
            assert "Refresh" not in response and 'href="https://other.example' not in response.text
    assistant.client_id = "gone"
    assert "add it again" in assistant.page(eli).text


def test_only_teams_that_allow_it_are_offered(assistant, eli, team, other_team):
    add_member(other_team, eli.principal.user, "editor")
    assert "rival" not in assistant.page(eli, team=other_team.pk).text
    Team.objects.update(allows_oauth=True)
    assert "rival" in assistant.page(eli, team=team.pk).text
    assistant.connect(eli, {"team": other_team.pk})
    assert Key.objects.exclude(oauth_host="").get().principal.team == other_team
    Team.objects.update(allows_oauth=False)
    assert assistant.page(eli).status_code == 403


def test_a_first_memory_has_somewhere_to_go(assistant, eli):
    eli.grant("ops")
    for form, scope in [({}, "."), ({"pins": ["shared"]}, "shared"), ({"pins": [], "more": "./c-42"}, "./c-42")]:
        assistant.said(assistant.connect(eli, **form), "remember", **NOTE)
        assert eli.listed(scope=scope) == [NOTE["content"]]
    for pins in (["shared", "ops"], ["ops"], ["member:eli/*"]):
        assert "New memories need a place" in assistant.consent(eli, pins=pins).text
        assert assistant.connect(eli, pins=pins, read_only="true")["scope"] == "read"


def test_only_scopes_that_the_member_holds_can_be_chosen(assistant, eli, ana):
    for form in ({"pins": ["member:ana"]}, {"more": "member:ana"}, {"more": "*"}, {"pins": []}):
        assert assistant.consent(eli, read_only="true", **form).status_code == 400


def test_read_only_by_choice_by_role_and_by_request(assistant, eli, vic):
    for tokens in (
        assistant.connect(eli, read_only="true"),
        assistant.connect(vic),
        assistant.connect(eli, {"scope": "read offline_access"}),
        ok(assistant.refresh(assistant.connect(eli), scope="read")),
    ):
        assert tokens["scope"] == "read"
        assert "can only read" in assistant.said(tokens, "remember", **NOTE)


def test_a_teams_sign_in_requirements_hold_here_too(assistant, eli, team):
    Requirement.objects.create(team=team, second_factor=True)
    assert (assistant.page(eli).status_code, assistant.consent(eli).status_code) == (403, 403)
    assert not Key.objects.exclude(oauth_host="").exists()
