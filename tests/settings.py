"""The server's settings, untouched by the environment of whoever runs the tests."""

import os
import sys

for name in [name for name in os.environ if name.startswith("BRAIN_") or name == "DATABASE_URL"]:
    del os.environ[name]

# Otherwise each of the many processes that the tests start would compile all the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

from config.settings import *  # noqa: E402, F403

SECRET_KEY = "for tests only"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
