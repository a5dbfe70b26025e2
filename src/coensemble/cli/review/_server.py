"""The web server of the review page: who gets in, and which address does what.

It imports none of the learning code, so that the page opens while that is still loading.
"""

import io
import logging
import secrets
import socket
import threading
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file, send_from_directory
from waitress import create_server
from werkzeug.exceptions import HTTPException

from coensemble._utils.errors import InputError, RunError
from coensemble.cli._errors import describe_error

MAX_REQUEST_BYTES = 1_000_000
_FILES = Path(__file__).with_name("page")
# Windows takes these types from its registry, where they are often wrong.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": (
        f"{_NOTHING_ELSE}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server:
    """Listens on the loopback address. Until it has a `review`, it reports progress."""

    def __init__(self, port: int):
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(
                f"Cannot use the port {port}: it is taken or not allowed. Leave --port out."
            ) from error
        port, self._token = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self.address = f"http://127.0.0.1:{port}/{self._token}/"
        self.review: Any = None
        self._loading: dict[str, Any] = {}
        self.report_progress("Reading the table", 0, 0)

    def report_progress(self, stage: str, done: int, total: int) -> None:
        self._loading = {"loading": {"stage": stage, "done": done, "total": total}}

    def start(self) -> None:
        logging.getLogger("waitress").setLevel(logging.ERROR)
        options = {"max_request_body_size": MAX_REQUEST_BYTES, "threads": 6}
        server = create_server(self._app(), sockets=[self._socket], **options)
        threading.Thread(target=server.run, daemon=True).start()

    def _admit(self) -> None:
        """Refuse other programs by the token, and other web sites by what the browser says."""
        token, origin = request.path.split("/")[1], request.headers.get("Origin")
        is_ours = request.headers.get("Host") in self._hosts and origin in (
            None,
            f"http://{request.host}",
        )
        if not (is_ours and secrets.compare_digest(token.encode(), self._token.encode())):
            abort(403, "Open the address that coensemble review printed.")

    def _ready(self) -> Any:
        return self.review or abort(503, "The table is still being read.")

    def _app(self) -> Flask:
        app, root = Flask(__name__, static_folder=None), f"/{self._token}"
        app.before_request(self._admit)
        app.after_request(_secure)
        app.register_error_handler(Exception, _explain)

        @app.get(f"{root}/")
        @app.get(f"{root}/<name>")
        def file(name: str = "index.html") -> Response:
            return send_from_directory(_FILES, name, mimetype=_TYPES.get(Path(name).suffix))

        @app.get(f"{root}/api/state")
        def state() -> Any:
            return self.review.state(request.args.get("known")) if self.review else self._loading

        @app.get(f"{root}/api/rows")
        def rows() -> Any:
            return self._ready().table(request.args)

        @app.post(f"{root}/api/<action>")
        def act(action: str) -> Any:
            return self._ready().act(action, request.get_json())

        @app.get(f"{root}/pictures/<int:row>/<int:column>")
        def picture(row: int, column: int) -> Response:
            return send_file(self._ready().picture(row, column) or abort(404))

        @app.get(f"{root}/result/report")
        def report() -> Response:
            policy = {"Content-Security-Policy": f"{_NOTHING_ELSE}; style-src 'unsafe-inline'"}
            return Response(self._ready().finishing.report(), headers=policy)

        @app.get(f"{root}/result/model")
        def model() -> Response:
            name, content = self._ready().finishing.model_file()
            return send_file(io.BytesIO(content), "application/zip", True, name)

        return app


def _secure(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _explain(error: Exception) -> tuple[dict[str, Any], int]:
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    status = (
        400
        if isinstance(error, InputError | RunError)
        else 507
        if isinstance(error, OSError)
        else 500
    )
    return {"error": describe_error(error)}, status
