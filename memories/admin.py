from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.admin.base import TeamAdmin, TeamFilter
from memories.attention.sources import source_name
from memories.models import SourceWeight


class NewSourceWeightForm(forms.ModelForm[SourceWeight]):
    def clean_name(self) -> str:
        return source_name(self.cleaned_data["name"])


@admin.register(SourceWeight)
class SourceWeightAdmin(TeamAdmin):
    list_display = ("name", "weight", "team")
    list_filter = (("team", TeamFilter),)
    search_fields = ("name",)
    ordering = ("name", "pk")
    autocomplete_fields = ("team",)
    add_form = NewSourceWeightForm
    add_fields = fields = ("team", "name", "weight")
    readonly_fields = ("team", "name")

    def audit_details(self, obj: SourceWeight) -> dict[str, Any]:
        return {"name": obj.name, "weight": obj.weight}

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def create(self, request: HttpRequest, form: forms.ModelForm[SourceWeight]) -> SourceWeight:
        weight = SourceWeight.objects.create(**form.cleaned_data)
        self.record(request, weight, "create")
        return weight

    def delete_model(self, request: HttpRequest, obj: SourceWeight) -> None:
        self.record(request, obj, "delete")
        obj.delete()

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[SourceWeight]) -> None:
        for weight in queryset:
            self.delete_model(request, weight)
