"""What every admin page of a team's records shares: who gets in, which rows exist for them, and the audit row."""

import re
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.db.models import Field, ForeignKey, Model, QuerySet
from django.forms import ModelChoiceField, ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from accounts import audit
from accounts.admin_site import choice_label, is_server_admin
from accounts.models import Member, Role, Team
from accounts.teams import require_distinct
from core.errors import Invalid
from core.text import clean, digest

# The autocomplete widget puts whatever it is given into a query, so only what can be an id may reach it.
ID = re.compile("[0-9]{1,18}")
# In the session: the latest forms that were answered with a secret, each with the page of its record.
ANSWERED_FORMS = "answered_forms"
ANSWERED_FORMS_KEPT = 100


def administered_teams(request: HttpRequest) -> QuerySet[Team]:
    if is_server_admin(request):
        return Team.objects.all()
    admin_of = Member.objects.filter(user=request.user.pk, role=Role.ADMIN, is_active=True)
    # Those whose sign-in requirements this session does not meet. See sso/requirements.py.
    closed = getattr(request, "closed_teams", [])
    return Team.objects.filter(pk__in=admin_of.values("team")).exclude(pk__in=closed)


def who(request: HttpRequest, team: Team | None) -> str:
    """How the audit log of this team names the signed-in person."""
    member = Member.objects.filter(user=request.user.pk, team=team, is_active=True).first()
    return member.handle if member else f"server-admin:{request.user.get_username()}"


def admin_link(text: str, page: str, **query: Any) -> str:
    return format_html('<a href="{}?{}">{}</a>', reverse(f"admin:accounts_{page}"), urlencode(query), text)


def check_distinct(form: ModelForm[Any], field: str, rows: QuerySet[Any], name: str) -> None:
    try:
        require_distinct(rows, name, field)
    except Invalid as problem:
        form.add_error(field, problem.fields[field])


class TeamFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[tuple[Any, Any]]:
        return list(administered_teams(request).values_list("pk", "name"))


class TeamAdmin(admin.ModelAdmin[Any]):
    """Django's own permissions play no part here: another team's rows are simply not in the queryset."""

    open_to_team_admins = True
    # The lookup that leads from a row to its team.
    team_path = "team"
    # The page that makes a row has its own form and fields. `fields` and `readonly_fields` are for an existing row.
    add_form: type[ModelForm[Any]] | None = None
    add_fields: tuple[str, ...] = ()
    list_select_related: ClassVar[tuple[str, ...]] = ("team",)
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    def create(self, request: HttpRequest, form: ModelForm[Any]) -> Model:
        """Make the row, with its audit row."""
        raise NotImplementedError

    def team_of(self, obj: Any) -> Team:
        return obj.team

    @admin.display(description="Team")
    def team_name(self, obj: Any) -> str:
        return self.team_of(obj).name

    def audit_details(self, obj: Any) -> dict[str, Any]:
        return {"name": obj.name}

    def record(self, request: HttpRequest, obj: Any, verb: str, **details: Any) -> None:
        team = self.team_of(obj)
        action = f"{self.opts.model_name}.{verb}"
        audit.record_for(team, who(request, team), action, **{**details, **self.audit_details(obj)})

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.has_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.has_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = super().get_queryset(request).filter(**{f"{self.team_path}__in": administered_teams(request)})
        return rows.select_related(*self.list_select_related) if self.list_select_related else rows

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return super().get_search_results(request, queryset, clean(search_term))

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if "%00" in request.GET.urlencode():
            raise BadRequest("A filter cannot hold a NUL character.")
        title = str(self.opts.verbose_name_plural).capitalize()
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if repeat := self.answer_to_repeat(request):
            return repeat
        for name in self.autocomplete_fields:
            if (posted := request.POST.get(name)) and not ID.fullmatch(posted):
                raise BadRequest(f"{name} must be an id.")
        return super().changeform_view(request, *args, **kwargs)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return super().get_fields(request, obj) if obj else self.add_fields

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return super().get_readonly_fields(request, obj) if obj else ()

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if obj is None and self.add_form:
            kwargs["form"] = self.add_form
        return super().get_form(request, obj, change, **kwargs)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        asked: dict[str, Any] = super().get_changeform_initial_data(request)
        initial = {name: asked[name] for name in self.autocomplete_fields if ID.fullmatch(asked.get(name, ""))}
        teams = administered_teams(request)[:2]
        return {"team": teams[0].pk, **initial} if len(teams) == 1 else initial

    def formfield_for_foreignkey(
        self, db_field: ForeignKey[Any, Any], request: HttpRequest, **kwargs: Any
    ) -> ModelChoiceField[Any] | None:
        # This queryset is both what is offered and what a posted id is checked against.
        if db_field.related_model is not User:
            kwargs["queryset"] = self.admin_site.get_model_admin(db_field.related_model).get_queryset(request)
        field = super().formfield_for_foreignkey(db_field, request, **kwargs)
        if field:
            field.label_from_instance = choice_label  # type: ignore[method-assign]
        return field

    def formfield_for_dbfield(self, db_field: Field[Any, Any], request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and isinstance(field.widget, RelatedFieldWidgetWrapper):
            field.widget.can_add_related = field.widget.can_change_related = field.widget.can_view_related = False
            field.widget.can_delete_related = False
        return field

    def save_form(self, request: HttpRequest, form: ModelForm[Any], change: bool) -> Model:
        obj = super().save_form(request, form, change)
        return obj if change else self.create(request, form)

    def save_model(self, request: HttpRequest, obj: Any, form: ModelForm[Any], change: bool) -> None:
        if change and form.changed_data:
            # Writing every column could undo what happened meanwhile, such as a key's revocation.
            obj.save(update_fields=form.changed_data)
            self.record(request, obj, "change", **{name: getattr(obj, name) for name in form.changed_data})

    def show_once(self, request: HttpRequest, template: str, obj: Model, **context: Any) -> HttpResponse:
        """Answer with a secret in the page itself: a redirect would have to keep it somewhere."""
        if form := _form_id(request):
            page = reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", args=[obj.pk])
            answered = [*request.session.get(ANSWERED_FORMS, []), [form, page]]
            request.session[ANSWERED_FORMS] = answered[-ANSWERED_FORMS_KEPT:]
        context = {**self.admin_site.each_context(request), "opts": self.opts, "original": obj, **context}
        return TemplateResponse(request, f"admin/accounts/{template}", context)

    def answer_to_repeat(self, request: HttpRequest) -> HttpResponse | None:
        """Reloading a page of `show_once` posts its form again, which must not issue a second secret."""
        page = dict(request.session.get(ANSWERED_FORMS, [])).get(_form_id(request))
        if page is None:
            return None
        told = "Nothing new was issued. A key or link is shown only once: if you did not copy it, make another."
        self.message_user(request, told, messages.WARNING)
        return redirect(page)


def _form_id(request: HttpRequest) -> str:
    """Django masks the CSRF token anew for each page, so it tells a form that is sent again from a fresh one."""
    token = request.POST.get("csrfmiddlewaretoken")
    return digest(token, request.path)[:16] if token else ""


class ReadOnlyTeamAdmin(TeamAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
