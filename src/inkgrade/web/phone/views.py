"""The screen on which a grader starts and stops a pairing."""

import io
import threading
from dataclasses import dataclass, field

from flask import Response, abort, current_app, g, jsonify, render_template
from flask.typing import ResponseReturnValue

from inkgrade.errors import InkgradeError
from inkgrade.messages import Message
from inkgrade.web import fields, i18n
from inkgrade.web.context import create_exam_blueprint, get_exam, get_grader_name, get_server, redirect_to
from inkgrade.web.phone.addresses import list_private_addresses
from inkgrade.web.phone.pairing import Pairing
from inkgrade.web.phone.server import UploadServer

blueprint = create_exam_blueprint("phone")


@dataclass
class PairingRegistry:
    host: str | None  # the only address to listen on; None offers this machine's private addresses
    servers: dict[tuple[str, str], UploadServer] = field(default_factory=dict)  # by exam and grader
    lock: threading.Lock = field(default_factory=threading.Lock)


def stop_exam_pairings(exam_name: str) -> None:
    for server in list(_get_registry().servers.values()):
        if server.pairing.exam_name == exam_name:
            server.stop()


@blueprint.get("/phone")
def show_pairing() -> str:
    get_exam()
    return render_template("phone_pairing.html", upload_server=_find_server(), addresses=_list_addresses())


@blueprint.post("/phone")
def start_pairing() -> ResponseReturnValue:
    """Renew the token of an active pairing, so that its phones stay connected."""
    get_exam().check_not_published()
    registry, addresses = _get_registry(), _list_addresses()
    if not addresses:
        raise InkgradeError(Message("phone.no_network"))
    address = fields.get_choice("address", addresses)
    with registry.lock:
        server = _find_server()
        if server and server.address in addresses and address in (None, server.address):
            server.pairing.renew_token()
        else:
            if previous := registry.servers.get(_get_key()):
                previous.stop()
            registry.servers = {key: item for key, item in registry.servers.items() if item.pairing.is_active}
            server = UploadServer(get_server().registry, _create_pairing(), address or next(iter(addresses)))
            registry.servers[_get_key()] = server
    return redirect_to(".show_pairing")


@blueprint.post("/phone/stop")
def stop_pairing() -> ResponseReturnValue:
    if server := _get_registry().servers.pop(_get_key(), None):
        server.stop()
    return redirect_to("setup.show_setup")


@blueprint.get("/phone/status")
def get_status() -> ResponseReturnValue:
    if not (server := _find_server()):
        return jsonify(is_active=False)
    return jsonify(
        is_active=True,
        is_token_valid=server.pairing.is_token_valid,
        is_connected=server.pairing.last_used_at is not None,
        photo_count=server.receiver.photo_count,
    )


@blueprint.get("/phone/code.png")
def get_qr_code() -> Response:
    import segno

    server, image = _find_server() or abort(404), io.BytesIO()
    segno.make_qr(server.url, error="m").save(image, kind="png", scale=8)
    return Response(image.getvalue(), mimetype="image/png")


def _create_pairing() -> Pairing:
    accounts, grader_name = get_server().accounts, get_grader_name()
    return Pairing(
        g.exam_name,
        grader_name,
        i18n.get_language(),
        lambda: not accounts.is_enabled or grader_name in accounts.list_graders(),
    )


def _get_registry() -> PairingRegistry:
    registry: PairingRegistry = current_app.extensions["inkgrade.pairings"]
    return registry


def _get_key() -> tuple[str, str]:
    return g.exam_name, get_grader_name()


def _find_server() -> UploadServer | None:
    server = _get_registry().servers.get(_get_key())
    return server if server and server.pairing.is_active else None


def _list_addresses() -> dict[str, str]:
    host = _get_registry().host
    return {host: ""} if host else list_private_addresses()
