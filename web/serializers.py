"""Serializers that REST shares with the other ways in."""

from rest_framework import serializers
from rest_framework.response import Response

from accounts.jobs import find_job
from accounts.models import Job
from web.endpoint import Call
from web.fields import Label, Moment


class JobSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    kind = serializers.CharField()
    state = serializers.ChoiceField(Job.State.values)
    progress = serializers.FloatField(help_text="From 0 to 1.")
    result = serializers.JSONField(allow_null=True)
    error = Label()
    created_at = Moment()
    updated_at = Moment()


class AcceptedSerializer(serializers.Serializer):
    job = JobSerializer()


def accepted(call: Call, job_id: str) -> Response:
    """The answer to a request whose work goes on in the background."""
    job = find_job(call.actor, job_id)
    return Response(AcceptedSerializer({"job": job}).data, status=202, headers={"Location": f"/api/v1/jobs/{job.pk}"})
