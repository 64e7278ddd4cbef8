"""attrtool cache"""

import click

from attrtool.cli.command import command


@command("cache", example="attrtool cache\nattrtool cache --clear")
@click.option("--clear", is_flag=True, help="Remove all that was encoded. Fetched articles and downloaded models stay.")
def cache(clear: bool) -> None:
    """Show or clear the cache of encoded photos and texts.

    Set ATTRTOOL_CACHE to move it to another folder, and ATTRTOOL_CACHE_GB to change its size.
    """
    from attrtool.encoders import cache as encoded

    if clear:
        encoded.clear()
    size = encoded.path().stat().st_size if encoded.path().is_file() else 0
    click.echo(f"{encoded.path()}: {size / 1e9:.2f} of {encoded.limit() / 1e9:g} GB")
