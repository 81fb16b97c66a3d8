"""The server's settings, untouched by the environment of whoever runs the tests."""

import os
import sys

for name in [name for name in os.environ if name.startswith("BRAIN_") or name == "DATABASE_URL"]:
    del os.environ[name]

# Otherwise each of the many processes that the tests start would compile all the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# PyTorch's threads would spin while they wait for each other, on cores that other tests are using.
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"

from config.settings import *  # noqa: E402, F403

SECRET_KEY = "for tests only"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", "oauth.hashers.ClientSecretHasher"]
WHITENOISE_AUTOREFRESH = True
