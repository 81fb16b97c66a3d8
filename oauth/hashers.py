from django.contrib.auth.hashers import PBKDF2PasswordHasher


class ClientSecretHasher(PBKDF2PasswordHasher):
    """A client's secret is 128 random characters. A slow hash would only let strangers keep the processor busy."""

    algorithm = "client_secret"
    iterations = 1
