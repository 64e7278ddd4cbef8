"""Filling an HTML template so that the page holds its own style and script, and may run no other."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

import jinja2

from attrtool import __version__


def environment(package: str) -> jinja2.Environment:
    """Return the templates of a package, beside the shared ones. Whatever they insert is escaped."""
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader("attrtool.pages")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return templates


def fill(templates: jinja2.Environment, page: str, scripts: Sequence[str], server: bool = False, **values: Any) -> str:
    """Return the page NAME.html with NAME.css and the `scripts`. Only with `server` may it ask its own server."""

    def joined(*names: str) -> str:
        assert templates.loader
        return "\n".join(templates.loader.get_source(templates, name)[0] for name in names)

    script = joined("shared.js", *scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    sources = "img-src 'self' data:; connect-src 'self'" if server else "img-src data:"
    return templates.get_template(f"{page}.html").render(
        policy=f"default-src 'none'; {sources}; style-src 'unsafe-inline'; script-src 'sha256-{digest}'",
        style=joined("shared.css", f"{page}.css"),
        script=script,
        version=__version__,
        **values,
    )
