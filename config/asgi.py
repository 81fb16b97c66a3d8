"""The ASGI entry point. web/asgi.py has the stack."""

import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
_django = get_wsgi_application()

# These need Django set up.
# ruff: noqa: E402
from brainkeep.monitoring.metrics import MetricsEndpoint
from brainkeep.server.probes import warm_up
from core.logs.context import ContextThreadPool
from dashboard.live.consumer import live_socket
from dashboard.pages.data.upload_access import admit_member
from mcp_server.endpoint import Endpoint
from transfer.api import admit_upload
from web import asgi

# Django, MCP's tools and the sockets' checks share these, so together they never want more than the pool's connections.
_threads = ContextThreadPool(settings.REQUEST_THREADS, "WSGI")

application = asgi.build(
    _django,
    _threads,
    mcp=Endpoint(_threads),
    metrics=MetricsEndpoint(),
    live=live_socket(_threads),
    uploads={"/api/v1/imports": admit_upload, "/data/import": admit_member},
)

warm_up()
