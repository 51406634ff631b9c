"""Protection against DNS rebinding and cross-site requests, and the security headers."""

from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from flask import abort, request
from werkzeug.wrappers import Response

from inkgrade.messages import Message
from inkgrade.web.context import get_server

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_STATIC_MIME_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or (_is_ip_address(host) and ip_address(host).is_loopback)


def reject_unknown_host() -> None:
    """DNS rebinding needs a domain name, so a shared server also accepts any IP address as Host."""
    server, host = get_server(), _parse_hostname(request.headers.get("Host", ""))
    if not (is_loopback(host) or host in server.allowed_hosts or (server.is_shared and _is_ip_address(host))):
        abort(400, Message("web.unknown_host"))


def reject_cross_site_write() -> None:
    """Browsers send Origin or Sec-Fetch-Site. A request with neither comes from a program, and is allowed."""
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return
    fetch_site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if fetch_site not in (None, "same-origin", "none") or (
        origin is not None and origin.partition("://")[2] != request.headers["Host"]
    ):
        abort(403, Message("web.cross_site_request"))


def add_security_headers(response: Response) -> Response:
    response.headers.update(_SECURITY_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def set_static_mime_type(response: Response) -> Response:
    """`mimetypes` reads the Windows registry, which may map .js to text/plain. Browsers refuse that."""
    if request.endpoint == "static" and response.status_code < 400:
        response.mimetype = _STATIC_MIME_TYPES.get(Path(request.path).suffix) or response.mimetype or ""
    return response


def _parse_hostname(host_header: str) -> str:
    """Return the name in `host_header`, or "" if it contains anything besides a name and a port."""
    try:
        parts = urlsplit(f"//{host_header}")
    except ValueError:
        return ""
    return parts.hostname or "" if parts.netloc == host_header and "@" not in host_header else ""


def _is_ip_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
