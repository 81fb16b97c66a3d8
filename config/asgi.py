"""The ASGI entry point. web/asgi.py has the stack."""

import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from brainkeep.server import runtime

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
runtime.tune()
_django = get_wsgi_application()

# These need Django set up.
# ruff: noqa: E402
from brainkeep.monitoring.metrics import MetricsEndpoint
from brainkeep.server.probes import warm_up
from brainkeep.server.workloads import find_team, work_of
from core.logs.context import ContextThreadPool
from dashboard.live.consumer import live_socket
from dashboard.pages.data.upload_access import admit_member
from mcp_server.endpoint import Endpoint
from transfer.api import admit_upload
from web import asgi
from web.admission import Admission

# Django, MCP's tools and the sockets' checks share these, so together they never want more than the pool's connections.
_threads = ContextThreadPool(settings.REQUEST_THREADS, "WSGI")
_admission = Admission(_threads, find_team)

application = asgi.build(
    _django,
    _threads,
    admission=_admission,
    work_of=work_of,
    mcp=Endpoint(_threads, _admission),
    metrics=MetricsEndpoint(),
    live=live_socket(_threads),
    uploads={"/api/v1/imports": admit_upload, "/data/import": admit_member},
)

warm_up()
