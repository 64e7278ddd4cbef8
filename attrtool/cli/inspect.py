"""attrtool inspect"""

from pathlib import Path
from typing import Any

import click

from attrtool.cli.command import command
from attrtool.cli.options import InputPath

_SHOWN = 8


@command("inspect", example="attrtool inspect model.h5")
@click.argument("artifact", type=InputPath(dash=True))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every list in full.")
def inspect(artifact: Path, as_json: bool) -> None:
    """Summarise any artifact, and say how it was made."""
    import json
    from dataclasses import asdict

    from attrtool.kinds import load_any

    loaded = load_any(artifact)
    if as_json:
        click.echo(json.dumps(loaded.header() | loaded.details() | {"provenance": asdict(loaded.provenance)}))
        return
    made = loaded.provenance
    click.echo(f"{loaded.kind}: {loaded.summary()}")
    facts = loaded.details() | {"made by": made.command and f"attrtool {made.tool_version} {made.command}"}
    for label, value in (facts | {"options": made.options}).items():
        if value not in (None, "", [], {}):
            click.echo(f"  {label.replace('_', ' '):<16}{_briefly(value)}")


def _briefly(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_briefly(item)}" for key, item in value.items() if item is not None)
    if isinstance(value, list):
        return f"({len(value):,}) " + "; ".join(map(str, value[:_SHOWN])) + ("; ..." if len(value) > _SHOWN else "")
    return f"{value:.4g}" if isinstance(value, float) else str(value)
