from django.urls import path, re_path

from dashboard.pages.facts import actions, entity, graph, tables

KIND = r"^facts/(?P<kind>fact|relation)"

urlpatterns = [
    path("facts", tables.facts, name="facts"),
    path("facts/relations", tables.relations, name="fact-relations"),
    path("facts/graph", graph.explore, name="fact-graph"),
    path("facts/entities", tables.entities, name="fact-entities"),
    path("facts/entities/<str:id>", entity.entity, name="entity"),
    path("facts/entities/<str:id>/aliases/add", entity.add_alias, name="entity-add-alias"),
    path("facts/entities/<str:id>/aliases/remove", entity.remove_alias, name="entity-remove-alias"),
    path("facts/entities/<str:id>/merging", entity.merge_form, name="entity-merge-form"),
    path("facts/entities/<str:id>/merge", entity.merge, name="entity-merge"),
    path("facts/fact/<str:id>/edit", actions.edit, name="fact-edit"),
    re_path(rf"{KIND}/new$", actions.form, name="fact-form"),
    re_path(rf"{KIND}/new/(?P<about>[^/]+)$", actions.form, name="fact-form"),
    re_path(rf"{KIND}/add$", actions.add, name="fact-add"),
    re_path(rf"{KIND}/(?P<id>[^/]+)$", actions.details, name="fact-details"),
    re_path(rf"{KIND}/(?P<id>[^/]+)/end$", actions.end, name="fact-end"),
    re_path(rf"{KIND}/(?P<id>[^/]+)/retract$", actions.retract, name="fact-retract"),
]
