"""One self-contained HTML file, from a template that extends `templates/page.html`.

Users' text stays text: templates escape it, data is embedded as inert JSON, and the page's policy
lets no script run but its own, and nothing load.
"""

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from learner.rules.notation import percent

Json = dict[str, Any]


def render_page(
    template: str, *, scripts: Sequence[str] = (), styles: Sequence[str] = (), **context: Any
) -> str:
    """Fill a template. `scripts` and `styles` name further files in `static/`."""
    sources = [_static(name) for name in ("page.js", *scripts)]
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    page = _environment().get_template(template)
    return page.render(
        policy=_policy([plotly, *sources]),
        style=Markup("".join(map(_static, ("page.css", *styles)))),
        scripts=[Markup(source) for source in (plotly, *sources)],
        **context,
    )


def plot(traces: Sequence[Json], *, x: Json, y: Json, **layout: Any) -> Json:
    """Return a figure for the `plot` macro: plotly.js traces, axes and layout, as plain JSON.

    The page supplies fonts and colours; a trace's `series` picks the nth colour. Pass any text of
    the user's through `plot_text`.
    """
    return {"data": list(traces), "layout": {"xaxis": x, "yaxis": y, **layout}}


def plot_text(text: str) -> str:
    """Escape a label for plotly.js, which would obey some HTML tags, links among them."""
    return html.escape(text, quote=False)


def _embedded(value: object) -> Markup:
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return Markup(text.replace("<", "\\u003c"))


def _policy(scripts: Sequence[str]) -> str:
    digests = (base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    # plotly.js sets styles inline, and draws a picture that is to be saved through a blob.
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    )


def _static(name: str) -> str:
    return (files("ontokit.report") / "static" / name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ontokit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "embedded": _embedded,
        "numeric": "#{}".format,  # marks the heading of a column of numbers
        "percent": percent,
        "thousands": "{:,}".format,
    }
    return environment
