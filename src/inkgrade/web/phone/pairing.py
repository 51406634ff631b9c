"""The credentials and the lifetime of one pairing."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field

TOKEN_LIFETIME_SECONDS = 5 * 60
IDLE_TIMEOUT_SECONDS = 30 * 60
MAX_LIFETIME_SECONDS = 8 * 3600


@dataclass
class Pairing:
    """A phone exchanges the short-lived `token` of the QR code for a cookie with `session_key`."""

    exam_name: str
    grader_name: str
    language: str
    is_grader_authorized: Callable[[], bool]
    token: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    session_key: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    # Wall-clock times, because the monotonic clock stops while a laptop sleeps.
    started_at: float = field(default_factory=time.time)
    token_issued_at: float = field(default_factory=time.time)
    last_used_at: float | None = None  # None until a phone connects
    is_stopped: bool = False

    @property
    def is_token_valid(self) -> bool:
        return time.time() < self.token_issued_at + TOKEN_LIFETIME_SECONDS

    @property
    def is_active(self) -> bool:
        now = time.time()
        is_in_use = self.last_used_at is not None and now < self.last_used_at + IDLE_TIMEOUT_SECONDS
        is_too_old = now > self.started_at + MAX_LIFETIME_SECONDS
        return (self.is_token_valid or is_in_use) and not (self.is_stopped or is_too_old)

    def renew_token(self) -> None:
        self.token, self.token_issued_at = secrets.token_urlsafe(16), time.time()

    def accept_token(self, token: str) -> bool:
        return self.is_token_valid and self._accept_secret(token, self.token)

    def accept_session_key(self, session_key: str) -> bool:
        return self._accept_secret(session_key, self.session_key)

    def _accept_secret(self, actual: str, expected: str) -> bool:
        if not (self.is_active and secrets.compare_digest(actual.encode(), expected.encode())):
            return False
        if not self.is_grader_authorized():
            self.is_stopped = True
            return False
        self.last_used_at = time.time()
        return True
