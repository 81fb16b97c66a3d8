import time

from allauth.mfa.totp.internal.auth import format_hotp_value, generate_totp_secret, hotp_value

from sso import second_factor


def code(secret, steps_ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + steps_ahead))


def enrol(user):
    """The secret, whose current code is used up, and the recovery codes."""
    secret = generate_totp_secret()
    return secret, second_factor.activate(user, secret, code(secret))


def is_in(client, path="/settings"):
    return client.get(path).status_code == 200
