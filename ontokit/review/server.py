"""Serve the page on the loopback interface."""

import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from werkzeug.serving import WSGIRequestHandler, make_server

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike
from ontokit.mapping.curation.history import login_name
from ontokit.mirror import Database, open_mirror
from ontokit.review.app import review_app
from ontokit.review.session import ReviewSession

_HOST = "127.0.0.1"


class _Quiet(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: object) -> None:
        """Log no requests, since they hold the token."""


def serve_review(
    mapping: PathLike,
    *,
    db: Database = None,
    port: int = 0,
    browser: bool = True,
    curator: str | None = None,
) -> None:
    """Print the link to a page for reviewing a mapping file, and serve it until Ctrl-C.

    Parameters
    ----------
    mapping : path
        A file that `map_codes` wrote. Each decision is saved to it at once.
    db : path or URL, optional
        The mirror that made the mapping. By default, the user's own.
    port : int, default 0
        The port on 127.0.0.1. With 0, any free one.
    browser : bool, default True
        Whether to open the link in a browser.
    curator : str, optional
        Who signs the decisions. By default, the login name.

    Returns
    -------
    None
        Once interrupted. `read_mapping` reads the decisions.

    Examples
    --------
    >>> mapping = ontokit.map_codes(pd.DataFrame({"dx": ["4280", "4O19"]}), output="mapping.csv")
    >>> ontokit.serve_review("mapping.csv", curator="me")  # doctest: +SKIP
    """
    session = ReviewSession(mapping, open_mirror(db), (curator or "").strip() or login_name())
    with serving(session, port) as link, suppress(KeyboardInterrupt):
        print(link, flush=True)
        log.info(f"Each decision is saved to {mapping} at once. Press Ctrl-C here to stop.")
        if browser:
            webbrowser.open(link)
        while True:
            time.sleep(3600)  # unlike waiting on a lock, Ctrl-C ends this on Windows too


@contextmanager
def serving(session: ReviewSession, port: int = 0) -> Iterator[str]:
    """Serve in a thread, and yield the link."""
    try:
        listener = socket.create_server((_HOST, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} is taken or not allowed. Choose another --port.") from error
    token = secrets.token_urlsafe(24)
    with listener:
        port = listener.getsockname()[1]
        app = review_app(session, token)
        server = make_server(
            _HOST, port, app, threaded=True, request_handler=_Quiet, fd=listener.fileno()
        )
    thread = threading.Thread(target=server.serve_forever, args=[0.1], daemon=True)
    thread.start()
    try:
        yield f"http://{_HOST}:{port}/?token={token}"
    finally:
        server.shutdown()
        thread.join()
        session.finish()
