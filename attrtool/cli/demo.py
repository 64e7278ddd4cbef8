"""attrtool demo"""

from pathlib import Path

import click

from attrtool.cli.command import command


@command("demo", example="attrtool demo -o demo/")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), default="demo", help="Work folder.")
def demo(output: Path, recipe: str, seed: int, device: str) -> None:
    """Draw a small world, and sort its photos from notes alone.

    The first run downloads the two default encoders (1.6 GB).
    """
    from attrtool.pipeline.demo import show

    click.echo(show(output, recipe, seed, device))
