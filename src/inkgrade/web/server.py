"""Running the web app under waitress."""

import errno
import logging
import os
import signal
import socket
import sys
import webbrowser
from collections.abc import Collection, Sequence
from pathlib import Path

from waitress.server import create_server

from inkgrade.errors import InkgradeError
from inkgrade.exam.shelf import Shelf
from inkgrade.web import security, uploads
from inkgrade.web.accounts import AccountStore
from inkgrade.web.app import create_app

DEFAULT_PORT = 8765
_THREAD_COUNT = 24  # a browser opens six connections, and decoding a page blocks one for about 0.2 s
_MAX_CONNECTIONS = 500  # idle ones count; select() on Windows takes at most 512 sockets
_MIN_OPEN_FILE_LIMIT = 4096  # a connection may also hold a temporary file for each direction


def run_server(
    directory: Path,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    allowed_hosts: Collection[str] = (),
    grader_name: str = "",
    model_directories: Sequence[Path] = (),
    worker_count: int | None = None,
    open_browser: bool = True,
    phone_host: str | None = None,
) -> None:
    """Serve `directory` until interrupted. If `port` is None, use DEFAULT_PORT, or any port if it is busy."""
    if (allowed_hosts or not security.is_loopback(host)) and not AccountStore(directory).list_graders():
        raise InkgradeError(
            "With this --host or --allow-host, other machines can reach the server, so graders must sign in. "
            f'Create an account first: inkgrade serve "{directory}" --add-marker NAME'
        )
    registry = Shelf(directory, worker_count)
    app = create_app(
        registry,
        grader_name=grader_name,
        host=host,
        allowed_hosts=allowed_hosts,
        model_directories=model_directories,
        phone_host=phone_host,
    )
    listener = _create_listener(host, port)
    is_wildcard = host in ("0.0.0.0", "::")
    hostname = socket.gethostname() if is_wildcard else f"[{host}]" if ":" in host else host
    url = f"http://{hostname}:{listener.getsockname()[1]}/"
    print(url, flush=True)
    print(f"Serving {registry.directory}. Press Ctrl+C to stop.", file=sys.stderr)
    # Each SQL query releases the GIL to the background thread. The default wait to regain it is 5 ms.
    sys.setswitchinterval(0.0002)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _raise_open_file_limit()
    registry.resume_processing()
    if open_browser and _is_desktop_session():
        webbrowser.open(url)
    try:
        create_server(
            app,
            sockets=[listener],
            threads=_THREAD_COUNT,
            connection_limit=_MAX_CONNECTIONS,
            asyncore_use_poll=True,  # select() fails on a file descriptor above 1023
            max_request_body_size=uploads.MAX_UPLOAD_BYTES,
            ident="inkgrade",
        ).run()
    finally:
        registry.close()


def _create_listener(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    address = host, DEFAULT_PORT if port is None else port
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _create_listener(host, 0)
        raise InkgradeError(
            f"Cannot listen on --host {host} --port {address[1]}: {error.strerror}."
        ) from error


def _raise_open_file_limit() -> None:
    """The default soft limit on macOS is 256."""
    if sys.platform != "win32":
        import resource

        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft_limit < _MIN_OPEN_FILE_LIMIT:
            is_capped = 0 <= hard_limit < _MIN_OPEN_FILE_LIMIT  # RLIM_INFINITY is -1 on Linux
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (hard_limit if is_capped else _MIN_OPEN_FILE_LIMIT, hard_limit)
            )


def _is_desktop_session() -> bool:
    """Without a display, `webbrowser` would start a text browser in the server's terminal."""
    has_display = sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
    return has_display and sys.stdout.isatty() and "SSH_CONNECTION" not in os.environ
