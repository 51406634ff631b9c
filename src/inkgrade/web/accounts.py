"""Grader accounts, whose password hashes are stored in markers.json, and their sessions."""

import json
import secrets
import threading
import time
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

from werkzeug.security import check_password_hash, generate_password_hash

from inkgrade.common.atomic import write_atomically
from inkgrade.errors import InkgradeError
from inkgrade.messages import Message

ACCOUNTS_FILENAME = "markers.json"
FORMAT_VERSION = 2  # adds `restricted`, the accounts that are not administrators of the server
MAX_NAME_LENGTH = 100
MIN_PASSWORD_LENGTH = 8
MAX_FAILED_ATTEMPTS = 5  # for one name from one address, within RATE_LIMIT_WINDOW_SECONDS
RATE_LIMIT_WINDOW_SECONDS = 60


class TooManyAttemptsError(InkgradeError):
    """The rate limit on wrong passwords has been reached."""


class _FailedSignIn(NamedTuple):
    timestamp: float
    address: str
    name: str


class _Session(NamedTuple):
    name: str
    password_hash: str  # at sign-in, so that a password change ends the session


class AccountStore:
    """The file is read on every call, so that removing a grader takes effect immediately."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / ACCOUNTS_FILENAME
        self._failures: list[_FailedSignIn] = []
        self._sessions: dict[str, _Session] = {}  # by token
        self._lock = threading.Lock()

    @property
    def is_enabled(self) -> bool:
        return self._path.exists()

    def list_graders(self) -> list[str]:
        return list(self._load_hashes())

    def list_administrators(self) -> list[str]:
        """Return the accounts that administer the server and every exam. The others need a role."""
        hashes, restricted_names = self._load_accounts()
        return [name for name in hashes if name not in restricted_names]

    def find_account(self, name: str) -> str | None:
        """Return the stored spelling of `name`."""
        name = self._resolve_name(name)
        return name if name in self._load_hashes() else None

    def add_grader(self, name: str, password: str, *, is_administrator: bool = True) -> str:
        """Create the account `name`, or replace only its password if it exists. Return the stored name."""
        name = self._resolve_name(name)
        if not 0 < len(name) <= MAX_NAME_LENGTH or ":" in name:
            raise InkgradeError(Message("team.invalid_account_name", max_length=MAX_NAME_LENGTH))
        if len(password) < MIN_PASSWORD_LENGTH:
            raise InkgradeError(Message("team.password_too_short", min_length=MIN_PASSWORD_LENGTH))
        password_hash = generate_password_hash(password)
        with self._lock:
            hashes, restricted_names = self._load_accounts()
            if not is_administrator and name not in hashes:
                restricted_names.add(name)
            self._save_accounts(hashes | {name: password_hash}, restricted_names)
        return name

    def remove_grader(self, name: str) -> None:
        hashes, restricted_names = self._load_accounts()
        if hashes.pop(self._resolve_name(name), None) is None:
            raise InkgradeError(f"{self._path} has no grader named {name}.")
        self._save_accounts(hashes, restricted_names & hashes.keys())

    def authenticate_grader(self, name: str, password: str, address: str) -> str | None:
        """Return the stored spelling of `name` if `password` is correct. `address` is the client's."""
        with self._lock:  # so that concurrent attempts count against the rate limit
            now, name = time.monotonic(), self._resolve_name(name[: 2 * MAX_NAME_LENGTH])
            self._failures = [
                failure for failure in self._failures if now - failure.timestamp < RATE_LIMIT_WINDOW_SECONDS
            ]
            failure_count = sum(
                failure.address == address and failure.name == name for failure in self._failures
            )
            if failure_count >= MAX_FAILED_ATTEMPTS:
                raise TooManyAttemptsError(Message("web.too_many_attempts"))
            password_hash = self._load_hashes().get(name)
            if check_password_hash(password_hash or _get_dummy_hash(), password) and password_hash:
                return name
            self._failures.append(_FailedSignIn(now, address, name))
            return None

    def start_session(self, name: str) -> str:
        """Return the token of a new session. The server holds sessions, so a cookie cannot outlive one."""
        token = secrets.token_urlsafe()
        self._sessions[token] = _Session(name, self._load_hashes().get(name, ""))
        return token

    def end_session(self, token: str) -> None:
        self._sessions.pop(token, None)

    def get_session_grader(self, token: str) -> str | None:
        """Return the name of the grader whose session is `token`, or None if the session has ended."""
        session = self._sessions.get(token)
        return (
            session.name
            if session and self._load_hashes().get(session.name) == session.password_hash
            else None
        )

    def _resolve_name(self, name: str) -> str:
        """Normalize `name`, and return the stored name that equals it ignoring case, if there is one."""
        name = " ".join(unicodedata.normalize("NFC", name).split())
        return next((stored for stored in self._load_hashes() if stored.casefold() == name.casefold()), name)

    def _load_hashes(self) -> dict[str, str]:
        return self._load_accounts()[0]

    def _load_accounts(self) -> tuple[dict[str, str], set[str]]:
        """Return the password hashes by name, and the names that are not administrators."""
        if not self.is_enabled:
            return {}, set()
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise InkgradeError(Message("web.accounts_too_new", path=str(self._path)))
            return dict(stored["markers"]), set(stored.get("restricted", ()))
        except (ValueError, KeyError, TypeError) as error:
            raise InkgradeError(Message("web.accounts_damaged", path=str(self._path))) from error

    def _save_accounts(self, hashes: dict[str, str], restricted_names: set[str]) -> None:
        if not hashes:
            self._path.unlink()
            return
        stored: dict[str, object] = {"format_version": 1, "markers": hashes}
        if (
            restricted_names
        ):  # a release without roles must refuse the file, or it would give them full access
            stored |= {"format_version": FORMAT_VERSION, "restricted": sorted(restricted_names)}
        with write_atomically(self._path) as file:
            Path(file.name).chmod(0o600)
            file.write(json.dumps(stored, indent=1).encode())


@cache
def _get_dummy_hash() -> str:
    """Checked for unknown names, so that the response time does not reveal which names exist."""
    return generate_password_hash("")
