"""The review page's routes, which all need the link's token."""

import re
import secrets
from typing import Annotated, Any

from flask import Flask, Response, abort, render_template, request
from pydantic import Field, TypeAdapter, ValidationError
from werkzeug.exceptions import HTTPException

from learner.errors import InputError
from ontokit.mapping import Entry, MappedConcept, flags
from ontokit.mapping.names import best_vocabulary, vocabulary_of
from ontokit.review import lookup
from ontokit.review.session import Conflict, ReviewSession, RowChange, Snapshot, version_of

MAX_REQUEST = 20_000_000  # bytes: a bulk action on some 200,000 values

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_CHANGES: TypeAdapter[list[RowChange]] = TypeAdapter(
    Annotated[list[RowChange], Field(min_length=1)]
)
_NOT_SAVED = "The mapping was not saved ({}). Close it in any spreadsheet, and check its folder."
_SHOWN = [name for name in Entry._fields if name not in ("candidates", "extra", "exact")]

Json = dict[str, Any]


def review_app(session: ReviewSession, token: str) -> Flask:
    """Return the web application for a session."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST
    _guard(app, token)
    _explain_errors(app)

    @app.get("/")
    def page() -> str:
        return render_template("review.html", session=session, token=token)

    @app.get("/api/rows")
    def rows() -> Json:
        now = session.snapshot()
        if request.args.get("since", type=int) == now.revision:
            return {"revision": now.revision}
        return _rows(now) | {"meanings": flags.REPAIRS | flags.DOUBTS}

    @app.get("/api/candidates")
    def candidates() -> Json:
        return lookup.candidates(session.mirror, session.entry(request.args["id"]), session.path)

    @app.get("/api/search")
    def search() -> Json:
        system = _system_to_search(session, session.entry(request.args["id"]))
        start = request.args.get("start", 0, type=int)
        return lookup.search(session.mirror, system, request.args["text"], start)

    @app.get("/api/card")
    def card() -> Json:
        target = MappedConcept._make(request.args[name] for name in MappedConcept._fields)
        return lookup.card(session.mirror, target)

    @app.post("/api/changes")
    def changes() -> Json:
        return _step(*session.apply(_CHANGES.validate_json(request.get_data())))

    @app.post("/api/undo/<step>")
    def undo(step: str) -> Json:
        return _step(*session.undo(step))

    @app.post("/api/dismiss")
    def dismiss() -> Json:
        session.dismiss(TypeAdapter(list[str]).validate_json(request.get_data()))
        return {}

    return app


def _guard(app: Flask, token: str) -> None:
    """Refuse other sites, and other users of this machine. No cookie is set: ports share them."""

    @app.before_request
    def admit() -> None:
        host = request.headers.get("Host", "")
        if not _LOOPBACK.fullmatch(host):
            abort(403, "This page is served to this machine only.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "Requests from other sites are refused.")
        given = request.headers.get("X-Token") or request.args.get("token", "")
        if not secrets.compare_digest(given.encode(), token.encode()):
            abort(403, "Open the link that ontokit review printed. It has a new token each time.")

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _explain_errors(app: Flask) -> None:
    def text(message: object, status: int) -> Response:
        return Response(str(message), status, mimetype="text/plain")

    app.register_error_handler(HTTPException, lambda error: text(error.description, error.code))
    app.register_error_handler(InputError, lambda error: text(error, 400))
    app.register_error_handler(Conflict, lambda error: text(error, 409))
    app.register_error_handler(ValidationError, lambda _: text("That is no list of changes.", 400))
    app.register_error_handler(OSError, lambda error: text(_NOT_SAVED.format(error.strerror), 500))


def _system_to_search(session: ReviewSession, entry: Entry) -> str:
    if entry.system != "text":
        return entry.system
    group = [other for other in session.entries().values() if other.key[:2] == entry.key[:2]]
    return vocabulary_of(group) or best_vocabulary(session.mirror, [row.value for row in group])


def _step(step: str, saved: Snapshot) -> Json:
    return {"step": step} | _rows(saved)


def _rows(snapshot: Snapshot) -> Json:
    rows: dict[str, Json] = {
        key: {"id": key, "version": version_of(entry), "lost": None}
        | {name: getattr(entry, name) for name in _SHOWN}
        for key, entry in snapshot.entries.items()
    }
    for key in rows.keys() & snapshot.lost:
        ruling, comment, _ = snapshot.lost[key]
        rows[key]["lost"] = {"decision": ruling and ruling._asdict(), "comment": comment}
    return {"revision": snapshot.revision, "rows": list(rows.values())}
