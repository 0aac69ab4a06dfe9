"""Checking that a request came from its sender, in constant time."""

import base64
import hmac

from pydantic import SecretStr

from bot.alerts.webhook import Post
from bot.errors import WhatchangedError


class Unauthorised(WhatchangedError):
    pass


def check_token(post: Post, token: SecretStr) -> None:
    """A bearer token, or the password of basic authentication for senders that offer nothing else."""
    scheme, _, given = post.headers.get("authorization", "").partition(" ")
    match scheme.lower():
        case "bearer":
            offered = given.strip().encode()
        case "basic":
            offered = _password(given)
        case _:
            raise Unauthorised("no token was sent: add the header Authorization: Bearer <token>")
    if not hmac.compare_digest(offered, token.get_secret_value().encode()):
        raise Unauthorised("the token is not the one in the config")


def check_signature(post: Post, secret: SecretStr, header: str, prefix: str = "", signed: bytes | None = None) -> None:
    """Hex HMAC-SHA256 of the body. The header may list several, while a secret is being rotated."""
    if not (given := post.headers.get(header.lower())):
        raise Unauthorised(f"the request is not signed: it has no {header} header")
    digest = hmac.digest(secret.get_secret_value().encode(), post.body if signed is None else signed, "sha256")
    expected = (prefix + digest.hex()).encode()
    if not any(hmac.compare_digest(one.strip().encode(), expected) for one in given.split(",")):
        raise Unauthorised(f"{header} was not made with the secret in the config")


def _password(credentials: str) -> bytes:
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        raise Unauthorised("the basic credentials are not base64") from None
