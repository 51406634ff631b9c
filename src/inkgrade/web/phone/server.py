"""A listening port that exists only while its pairing is active."""

import errno
import socket
import threading
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from inkgrade.errors import InkgradeError
from inkgrade.exam.shelf import Shelf
from inkgrade.exam.store import compute_digest
from inkgrade.messages import Message
from inkgrade.web.phone.pairing import Pairing
from inkgrade.web.phone.receiver import PhotoReceiver
from inkgrade.web.phone.upload_app import MAX_PHOTO_BYTES, create_upload_app

# A browser's storage belongs to a port, so a phone finds its unsent photos only if the port is the same.
PREFERRED_PORTS = range(8766, 8776)
_POLL_SECONDS = 0.25
_MAX_CONNECTIONS = 50


class UploadServer:
    """Listens from its creation until `pairing` ends."""

    def __init__(self, registry: Shelf, pairing: Pairing, address: str) -> None:
        self.pairing, self.address = pairing, address
        self.receiver = PhotoReceiver(registry, pairing)
        with registry.open_exam(pairing.exam_name) as exam:
            app = create_upload_app(pairing, self.receiver, exam.title, compute_digest(str(exam.directory)))
        listener = _create_listener(address)
        self.port: int = listener.getsockname()[1]
        self._dispatchers: dict[int, Any] = {}
        self._server: Any = create_server(
            app,
            map=self._dispatchers,
            sockets=[listener],
            connection_limit=_MAX_CONNECTIONS,
            max_request_body_size=MAX_PHOTO_BYTES,
            ident="inkgrade",
        )
        self._thread = threading.Thread(target=self._serve_requests, name="inkgrade phone", daemon=True)
        self._thread.start()

    @property
    def url(self) -> str:
        return f"http://{self.address}:{self.port}/pair/{self.pairing.token}"

    def stop(self) -> None:
        """Return once the port is closed."""
        self.pairing.is_stopped = True
        self._thread.join()

    def _serve_requests(self) -> None:
        try:
            while self.pairing.is_active:
                wasyncore.loop(_POLL_SECONDS, use_poll=True, map=self._dispatchers, count=1)
        finally:
            self.pairing.is_stopped = True
            self._server.task_dispatcher.shutdown()
            wasyncore.close_all(self._dispatchers)


def _create_listener(address: str) -> socket.socket:
    for port in PREFERRED_PORTS:
        try:
            return socket.create_server((address, port))
        except OSError as error:
            cause = error.strerror or str(error)
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):  # Windows reserves ranges of ports
                break
    raise InkgradeError(Message("phone.cannot_listen", address=address, error=cause))
