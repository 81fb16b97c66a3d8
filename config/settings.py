"""Django's settings. What a user may change is declared in config/environment.py."""

import os
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import platformdirs
from django.conf import global_settings

from config import databases, environment
from core import limits
from core.release import VERSION

django_stubs_ext.monkeypatch()

# Before numpy loads. Its idle threads would spin on the cores that the models and Postgres need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

BASE_DIR = Path(__file__).resolve().parent.parent

# The `brainkeep` command puts the generated secret and the embedded database's URL into the environment before
# Django loads. So importing this module touches neither the data folder nor a database.
SECRET_KEY = environment.SECRET_KEY.read()
ENCRYPTION_KEY = environment.ENCRYPTION_KEY.read()
DEBUG = environment.DEBUG.read()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.ALLOWED_HOSTS.read()]

_public = urlsplit(environment.PUBLIC_URL.read())
if _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
# Not for localhost, where a browser would hold every other program's port to TLS too.
TLS_ORIGIN = (
    _public.geturl() if SESSION_COOKIE_SECURE and _public.hostname not in ("localhost", "127.0.0.1", "::1") else ""
)
if TLS_ORIGIN:
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SILENCED_SYSTEM_CHECKS = [
        # SECURE_SSL_REDIRECT would turn away probes and loopback too. web/middleware.py redirects instead.
        "security.W008",
        # HSTS for sub-domains, and preloading, bind hosts that are not ours. That is for the domain's owner to say.
        "security.W005",
        "security.W021",
        # http among OAuth's redirect schemes, which oauth/clients.py holds to loopback.
        "oauth2_provider.W008",
    ]
# Cookies ignore ports, so Django's usual names would clash with any other project on localhost.
SESSION_COOKIE_NAME = "brainkeep_session"
CSRF_COOKIE_NAME = "brainkeep_csrf"

EMBEDDING_MODEL = environment.EMBEDDING_MODEL.read()
EMBEDDING_RUNTIME = environment.EMBEDDING_RUNTIME.read()
RERANK_MODEL = environment.RERANK_MODEL.read()
ENGLISH_RERANK_MODEL = environment.RERANK_MODEL.default
JUDGE_MODEL = environment.JUDGE_MODEL.read()
DECAY = environment.DECAY.read()
RETENTION_DAYS = environment.RETENTION_DAYS.read()
RATE_LIMIT = environment.RATE_LIMIT.read()
SEARCH_CACHE_MB = environment.SEARCH_CACHE_MB.read()
AUDIT_DAYS = environment.AUDIT_DAYS.read()
WEBHOOK_NETWORKS = environment.WEBHOOK_NETWORKS.read()
LLM_URL = environment.LLM_URL.read()
LLM_KEY = environment.LLM_KEY.read()
LLM_MODEL = environment.LLM_MODEL.read()
CACHE_FOLDER = platformdirs.user_cache_path("brainkeep")
# Left alone, ONNX Runtime reports its use to Microsoft, and Hugging Face's libraries add usage data to downloads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Requests served at once by one web process. More wait their turn, holding neither a thread nor a connection.
REQUEST_THREADS = 24

_database = databases.from_url(environment.direct_database_url() or "postgres:///brainkeep")
# Only a web process goes through a pooler. Workers and commands are few, and hold locks across transactions.
if environment.DIRECT_DATABASE_URL.read() and environment.DATABASE_URL.read() and "config.asgi" in sys.modules:
    _database = databases.from_url(environment.DATABASE_URL.read()) | {"DIRECT": _database}
REPLICAS = [databases.from_url(url) for url in environment.REPLICA_URLS.read()]
# Postgres lists connections by these names, which is how a restore and core/heartbeat.py see other machines.
WORKER_LABEL = "brainkeep worker "
if "qcluster" in sys.argv:
    _worker = f"{VERSION} {socket.gethostname()[-24:]}:{os.getpid()}"
    _database["OPTIONS"]["application_name"] = WORKER_LABEL + _worker
    # The worker forks, and a pool's threads do not survive that.
    _database |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
else:
    _database["OPTIONS"]["pool"] = {"min_size": 2, "max_size": REQUEST_THREADS + 2, "max_idle": 60}
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "accounts.admin_site.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "django_htmx",
    # Before django_q, whose `qcluster` command it extends.
    "webhooks",
    "django_q",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "core",
    "accounts",
    "sso",
    "memories",
    "facts",
    "procedures",
    "health",
    "context",
    "brainkeep.server",
    "sleep",
    "erase",
    "transfer",
    "dashboard",
    "oauth2_provider",
    "oauth",
    "brainkeep.demo",
    "brainkeep.monitoring",
]
MIDDLEWARE = [
    "web.middleware.insist_on_tls",
    "web.request_log.note_route",
    "django.middleware.security.SecurityMiddleware",
    "web.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "web.middleware.optional_final_slash",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "web.middleware.sign_out_after_promotion",
    "web.middleware.small_forms_until_signed_in",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "sso.requirements.AdminMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "web.middleware.OutageMiddleware",
]
ROOT_URLCONF = "config.urls"
# For forms. Python's parser holds some 80 bytes for each byte of %XX escapes, so they get less than JSON does.
# The largest memory, in characters of four bytes, makes a form of 3 MB.
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.BODY_BYTES // 4
DATA_UPLOAD_MAX_NUMBER_FIELDS = limits.FORM_FIELDS

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["dashboard.tags"],
            "libraries": {"procedure_lines": "dashboard.pages.procedures.diff"},
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
# Served from where they lie, so that no start has to collect them.
WHITENOISE_USE_FINDERS = True

LOGIN_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
ACCOUNT_DEFAULT_HTTP_PROTOCOL = "https" if SESSION_COOKIE_SECURE else "http"
SOCIALACCOUNT_ADAPTER = "sso.oidc.Adapter"
MFA_ADAPTER = "sso.second_factor.Adapter"
MFA_TOTP_ISSUER = "Brainkeep"
# The codes before and after the current one count too, for clocks that differ.
MFA_TOTP_TOLERANCE = 1

USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["web.endpoint.BearerKey"],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["web.validation.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "web.validation.OneFormat",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "web.schema.AutoSchema",
    "EXCEPTION_HANDLER": "web.errors.handle_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Brainkeep",
    "DESCRIPTION": "Long-term memory for AI agents. Send your key as `Authorization: Bearer KEY`.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    # Choices stay inline: named ones would clash wherever two records have a `state` or a `type`.
    "POSTPROCESSING_HOOKS": [],
    # An edit needs the fields that its serializer says it needs.
    "COMPONENT_SPLIT_PATCH": False,
}

OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"
OAUTH2_PROVIDER = {
    "OIDC_ISS_ENDPOINT": environment.PUBLIC_URL.read(),
    "OAUTH2_PROTECTED_RESOURCE_NAME": "Brainkeep",
    "OAUTH2_VALIDATOR_CLASS": "oauth.tokens.Validator",
    "OAUTH2_RESPONSE_TYPES_SUPPORTED": ["code"],
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": ["none", "client_secret_post", "client_secret_basic"],
    "ACCESS_TOKEN_GENERATOR": "oauth.tokens.generate",
    "ACCESS_TOKEN_EXPIRE_SECONDS": 60 * 60,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 30 * 24 * 60 * 60,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "CLIENT_SECRET_HASHER": "client_secret",
    # oauth/clients.py holds http to loopback.
    "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", "cursor", "vscode", "vscode-insiders"],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "DCR_ENABLED": True,
    "DCR_REGISTRATION_PERMISSION_CLASSES": ["oauth2_provider.dcr.AllowAllDCRPermission"],
    "CIMD_ENABLED": True,
    "CIMD_METADATA_FETCHER": "oauth.clients.DocumentFetcher",
    "CIMD_REGISTRATION_PERMISSION_CLASSES": ["oauth.clients.OnConsentPageOnly"],
    "CIMD_MAX_DOCUMENT_SIZE": limits.OAUTH_METADATA_BYTES,
    "CIMD_MAX_CONCURRENT_FETCHES": 2,
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
    "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
    "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
}
PASSWORD_HASHERS = [*global_settings.PASSWORD_HASHERS, "oauth.hashers.ClientSecretHasher"]

Q_CLUSTER = {
    "name": "brainkeep",
    "label": "Worker",
    "orm": "default",
    "broker_class": "accounts.broker.Broker",
    "workers": 2,
    "poll": 0.5,
    # A task's lock starts when it is fetched, so fetch none ahead, and retry only well after the time-out.
    "queue_limit": 1,
    "timeout": 300,
    "retry": 900,
    "ack_failures": True,
    "catch_up": False,
    "save_limit": 50,
    # So that the last run of a daily task is still on record.
    "save_limit_per": "func",
    # A new process would have to load the model again.
    "recycle": 100_000,
    # Preparing a model happens in a child process, which a daemon may not have.
    "daemonize_workers": False,
    "log_level": "WARNING",
}

METRICS_KEY = environment.METRICS_KEY.read()
LOGGING_CONFIG = "core.logs.setup.configure"
LOGGING = {
    "format": environment.LOG_FORMAT.read(),
    "level": environment.LOG_LEVEL.read(),
    "mask": "language.secrets.mask",
    "secrets": [
        *(SECRET_KEY, ENCRYPTION_KEY, LLM_KEY, METRICS_KEY),
        *(each.get("PASSWORD") or "" for each in (_database, _database.get("DIRECT", {}), *REPLICAS)),
    ],
}
