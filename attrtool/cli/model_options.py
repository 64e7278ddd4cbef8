"""The options of the commands that use a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from attrtool.cli.options import InputPath, bundle

if TYPE_CHECKING:
    from attrtool.artifacts.model import Model
    from attrtool.prediction.classifier import Choices

articles_option = click.option(
    "--articles",
    type=InputPath(dash=True),
    help="Articles of new classes (from fetch-articles), added with no training.",
)
associations_option = click.option(
    "--associations",
    type=click.Choice(["continuous", "binary"]),
    default="continuous",
    help="Use the associations' strengths, or only their yes and no.",
)
choice_options = bundle(
    associations_option,
    click.option("--transductive", is_flag=True, help="Learn from the unlabelled batch as a whole."),
    click.option(
        "--unseen-share",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        metavar="P",
        show_default="every class is equally likely",
        help="Share of the images that you expect to be of unseen classes.",
    ),
)


def choices_of(associations: str, **options: Any) -> "Choices":
    """Return the choices for the values of `choice_options`, with the device and the seed."""
    from attrtool.prediction.classifier import Choices

    return Choices(binary=associations == "binary", **options)


def load_model(path: Path, articles: Path | None, device: str) -> "Model":
    """Return the model with the classes of --articles."""
    from attrtool.artifacts.articles import Articles
    from attrtool.artifacts.model import Model
    from attrtool.attributes.extension import with_articles

    model = Model.load(path)
    return with_articles(model, Articles.load(articles), device) if articles else model
