"""TOTP and recovery codes. allauth makes, stores and computes them.

Its own guards against guessing and replay live in a cache of one process, so both are kept in Postgres here.
"""

from allauth.mfa import app_settings
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal import auth as totp
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.crypto import constant_time_compare

from accounts import audit, takeover
from accounts.throttling import code_try
from core import encryption
from core.errors import Conflict, Invalid

WRONG = "That code is wrong, or has been used. Wait for the next one."
WRONG_RECOVERY_CODE = "That recovery code is wrong, or has been used. Each works once, so try another."


class Adapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        if (text := encryption.decrypt(encrypted_text)) is None:
            raise Conflict(
                "Your second factor cannot be read, since the server's encryption key has changed. "
                "A link from `brainkeep signin` on the server lets you set it up again."
            )
        return text


def authenticator_of(user: User) -> Authenticator | None:
    return Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).first()


@transaction.atomic
def activate(user: User, secret: str, code: str) -> list[str]:
    """Returns the recovery codes."""
    takeover.locked(user)
    if authenticator_of(user):
        raise Conflict("You have a second factor already.")
    if not _use_totp(totp.TOTP.activate(user, secret).instance, code):
        raise Invalid("That code is wrong. Check that your device's clock is right.")
    audit.record_for_user(user, "user.add_second_factor")
    return RecoveryCodes.activate(user).get_unused_codes()


def verify(user: User, code: str) -> Authenticator:
    """Uses up a code from the app or a recovery code. Call it outside any transaction."""
    with code_try(user), transaction.atomic():
        takeover.locked(user)
        if (authenticator := authenticator_of(user)) is None:
            raise Invalid(WRONG)
        if not _use_totp(authenticator, code):
            if not RecoveryCodes.activate(user).validate_code(code):
                raise Invalid(WRONG_RECOVERY_CODE if len(code) == app_settings.RECOVERY_CODE_DIGITS else WRONG)
            audit.record_for_user(user, "user.use_recovery_code")
        return authenticator


@transaction.atomic
def renew_recovery_codes(user: User) -> list[str]:
    takeover.locked(user)
    Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).delete()
    audit.record_for_user(user, "user.renew_recovery_codes")
    return RecoveryCodes.activate(user).get_unused_codes()


@transaction.atomic
def remove(user: User) -> None:
    takeover.locked(user)
    Authenticator.objects.filter(user=user).delete()
    audit.record_for_user(user, "user.remove_second_factor")


def _use_totp(authenticator: Authenticator, code: str) -> bool:
    """A code counts only if it is of a later time step than the last one used (RFC 6238, section 5.2)."""
    secret = Adapter().decrypt(authenticator.data["secret"])
    for step in totp.yield_hotp_counters_from_time():
        expected = totp.format_hotp_value(totp.hotp_value(secret, step))
        if step > authenticator.data.get("last_step", 0) and constant_time_compare(code.replace(" ", ""), expected):
            authenticator.data["last_step"] = step
            authenticator.save(update_fields=["data"])
            return True
    return False
