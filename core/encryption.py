"""Encryption of a credential that the server must read back, under a key that is in neither the database
nor a backup.
"""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac


def encrypt(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode()


def decrypt(token: str) -> str | None:
    """None if it was encrypted under another key, or is damaged."""
    try:
        return _fernet().decrypt(token.encode()).decode()
    except InvalidToken:
        return None


def _fernet() -> Fernet:
    secret = settings.ENCRYPTION_KEY or settings.SECRET_KEY
    return Fernet(urlsafe_b64encode(salted_hmac("stored credentials", "", secret, algorithm="sha256").digest()))
