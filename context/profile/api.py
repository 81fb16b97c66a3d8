"""The routes under /profile."""

from django.urls import path
from rest_framework.response import Response
from rest_framework.views import APIView

from context.profile import edits
from context.profile.entries import read_profile
from context.profile.serializers import (
    ProfileCorrectionSerializer,
    ProfileEntrySerializer,
    ProfileMarksSerializer,
    ProfileQuery,
    ProfileSerializer,
)
from web.endpoint import Call, endpoint


def _entry(call: Call, id: str) -> Response:
    return Response(ProfileEntrySerializer(edits.find_entry(call.actor, id).entry).data)


class ProfileView(APIView):
    @endpoint("get_profile", {200: ProfileSerializer}, query=ProfileQuery)
    def get(self, call: Call) -> Response:
        """What should be in every prompt about one person: pinned entries first, then by kind."""
        query = call.query
        scope_ids = call.actor.scopes_to_read(query.get("scope"), field="scope")
        profile = read_profile(call.actor, scope_ids, speaker=query.get("speaker"), session=query.get("session"))
        entries = profile.removed if query["removed"] else profile.entries
        return Response(ProfileSerializer({"speaker": profile.speaker, "entries": entries}).data)


class ProfileEntryView(APIView):
    @endpoint("mark_profile_entry", {200: ProfileEntrySerializer}, body=ProfileMarksSerializer, writes=True)
    def patch(self, call: Call, id: str) -> Response:
        """Pin or unpin it, remove it or bring it back."""
        call.once(lambda: edits.mark(call.actor, id, **call.body))
        return _entry(call, id)

    @endpoint("remove_profile_entry", {204: None}, writes=True)
    def delete(self, call: Call, id: str) -> Response:
        """Sleep will not add it again. Its memory or fact stays."""
        call.once(lambda: edits.mark(call.actor, id, removed=True))
        return Response(status=204)


class CorrectionView(APIView):
    @endpoint("correct_profile_entry", {200: ProfileEntrySerializer}, body=ProfileCorrectionSerializer, writes=True)
    def post(self, call: Call, id: str) -> Response:
        """Supersedes its memory with the sentence replaced, or gives its fact another value."""
        corrected = call.once_prepared(
            lambda: edits.prepare_correction(call.actor, id, call.body["text"]),
            lambda planned: str(edits.commit_correction(call.actor, planned)),
        )
        return _entry(call, corrected)


urlpatterns = [
    path("profile", ProfileView.as_view()),
    path("profile/entries/<str:id>", ProfileEntryView.as_view()),
    path("profile/entries/<str:id>/correct", CorrectionView.as_view()),
]
