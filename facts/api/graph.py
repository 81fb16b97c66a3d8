from django.urls import path
from rest_framework.response import Response
from rest_framework.views import APIView

from core import limits
from facts import graph
from facts.serializers import GraphQuery, GraphReadingSerializer, GraphSerializer
from web.endpoint import Call, endpoint
from web.fields import Text, Whole


class GraphPathQuery(GraphReadingSerializer):
    misnomers = {"from": "start", "source": "start", "to": "end", "target": "end"}

    start = Text(limits.QUERY_CHARS, help_text="A name or alias.")
    end = Text(limits.QUERY_CHARS, help_text="A name or alias.")
    depth = Whole(1, limits.GRAPH_DEPTH, default=limits.GRAPH_DEPTH, help_text="The most hops that it may have.")


class NeighbourhoodView(APIView):
    @endpoint("get_graph", {200: GraphSerializer}, query=GraphQuery)
    def get(self, call: Call) -> Response:
        """The relations around an entity. An unknown entity gives an empty graph."""
        query = call.query
        found = graph.neighbourhood(
            call.actor,
            query.get("entity"),
            depth=query["depth"],
            as_of=query.get("as_of"),
            scopes=query.get("scope"),
            most_nodes=query["limit"],
        )
        return Response(GraphSerializer(found).data)


class ShortestPathView(APIView):
    @endpoint("get_graph_path", {200: GraphSerializer}, query=GraphPathQuery)
    def get(self, call: Call) -> Response:
        """A shortest path between two entities, in order. Empty where there is none."""
        query = dict(call.query)
        return Response(GraphSerializer(graph.path(call.actor, scopes=query.pop("scope", None), **query)).data)


urlpatterns = [
    path("graph", NeighbourhoodView.as_view()),
    path("graph/path", ShortestPathView.as_view()),
]
