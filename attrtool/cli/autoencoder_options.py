"""The options of the second paper's method, which `augment` and `evaluate few-shot` share."""

from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from attrtool.cli.options import bundle, recipe_option

if TYPE_CHECKING:
    from attrtool.methods.sharmanska.autoencoder import Design

_COUNT, _WEIGHT = click.IntRange(1), click.FloatRange(0, min_open=True)
_REGULARISERS = {"alpha": "U_A", "beta": "U_B", "gamma": "W_B", "eta": "the margin loss"}

autoencoder_options = bundle(
    recipe_option(
        "--method",
        type=click.Choice(["prototype", "autoencoder"]),
        default="prototype",
        paper="autoencoder",
        help="Update the prototypes, or learn the paper's hybrid representation. The options below are the latter's.",
    ),
    click.option("--unsupervised", is_flag=True, help="Learn without the margin loss."),
    click.option("--margin-only", is_flag=True, help="Learn without the reconstruction loss (figure 5)."),
    click.option("--no-semantic", is_flag=True, help="Learn without the attributes (figure 5)."),
    click.option("--ground-truth", is_flag=True, help="Give each shot its class's attributes (figure 4)."),
    click.option("--threshold", is_flag=True, help="Make the predicted attributes binary."),
    *(
        click.option(f"--{name}", type=_WEIGHT, show_default="chosen", help=f"Weight of {what} in equation 7.")
        for name, what in _REGULARISERS.items()
    ),
    click.option(
        "--tune-on",
        type=click.Choice(["seen", "shots"]),
        default="seen",
        help="Choose those weights on episodes of seen classes, or by cross-validating the shots.",
    ),
    click.option("--rounds", type=_COUNT, metavar="N", default=20, help="Rounds of Algorithm 1."),
    click.option("--steps", type=_COUNT, metavar="N", default=2, help="L-BFGS steps a round."),
    click.option("--friends", type=_COUNT, metavar="N", default=3, help="Friends, and non-friends, of each shot."),
    click.option("--neighbours", type=_COUNT, metavar="N", default=3, help="Shots that vote."),
)


def design_of(method: str, options: dict[str, Any]) -> tuple[str, "Design", dict[str, float], str]:
    """Return the method, the design, the regularisers that were given, and where to choose the others."""
    from attrtool.methods.sharmanska.autoencoder import Design

    source = click.get_current_context().get_parameter_source
    if method == "prototype" and (used := [name for name in options if source(name) is ParameterSource.COMMANDLINE]):
        if source("method") is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{used[0].replace('_', '-')} needs --method autoencoder")
        click.echo(
            f"--{used[0].replace('_', '-')} belongs to the paper's autoencoder, so that method is used", err=True
        )
        method = "autoencoder"
    if options["unsupervised"] and (options["margin_only"] or options["eta"]):
        raise click.UsageError("--unsupervised leaves out the margin loss, which --margin-only and --eta are about")
    design = Design(
        supervised=not options["unsupervised"],
        reconstruction=not options["margin_only"],
        semantic=not options["no_semantic"],
        **{name: options[name] for name in ("ground_truth", "threshold", "rounds", "steps", "friends", "neighbours")},
    )
    return method, design, {name: options[name] for name in _REGULARISERS if options[name]}, options["tune_on"]
