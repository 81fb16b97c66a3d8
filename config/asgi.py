"""The web process.

Django runs on a fixed pool of threads rather than under its own ASGI handler, which starts a thread for each request
without limit. So a burst of requests queues here, instead of using up the database's connections. MCP's tools
and the live sockets' checks run on the same threads.
"""

import os
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from core.logs.context import Threads
from web.bodies import with_whole_body
from web.disconnect import noticing_departure, until_departure

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

_django: Any = get_wsgi_application()
_threaded = WSGIMiddleware(until_departure(_django))
_threaded.executor = Threads(settings.REQUEST_THREADS, "WSGI")

from brainkeep.monitoring.metrics import with_metrics  # noqa: E402
from brainkeep.monitoring.requests import observed  # noqa: E402
from brainkeep.server.probes import warm_up  # noqa: E402  (Needs Django set up.)
from dashboard.live.routing import with_live  # noqa: E402
from dashboard.pages.data.upload_access import admit_member  # noqa: E402
from mcp_server.endpoint import Endpoint  # noqa: E402
from transfer.api import admit_upload  # noqa: E402  (Needs Django set up.)

_uploads = {"/api/v1/imports": admit_upload, "/data/import": admit_member}
_http = Endpoint(with_whole_body(noticing_departure(_threaded), _uploads), _threaded.executor)
application = observed(with_metrics(with_live(_http, _threaded.executor)))

warm_up()
