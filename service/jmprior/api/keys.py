"""Optional API keys."""

from hashlib import sha256
from hmac import compare_digest

from jmprior.operations.replies import Reply
from jmprior.schemas.problems import problem

UNAUTHORIZED = Reply.of(
    problem(401, "unauthorized", "This service needs an API key. Send it as X-API-Key, or as Authorization: Bearer.")
)
SECURITY_SCHEMES = {
    "ApiKey": {
        "type": "apiKey",
        "in": "header",
        "name": "X-API-Key",
        "description": "Needed only if the service has keys.",
    },
    "Bearer": {"type": "http", "scheme": "bearer", "description": "The same key, as a bearer token."},
}


class Keys:
    def __init__(self, keys: list[bytes]) -> None:
        # Digests all have one length, so the time of a comparison does not reveal a key's length.
        self._digests = [sha256(key).digest() for key in keys]

    def admit(self, headers: dict[bytes, bytes]) -> bool:
        if not self._digests:
            return True
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        offered = sha256(headers.get(b"x-api-key") or (token.strip() if scheme.lower() == b"bearer" else b"")).digest()
        return sum(compare_digest(offered, digest) for digest in self._digests) > 0
