"""attrtool evaluate"""

from pathlib import Path
from typing import Any

import click

from attrtool.cli import replacing
from attrtool.cli.options import OutputPath
from attrtool.cli.stage import stage_command
from attrtool.stages import STAGES


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder, epilog="\b\nExample:\n  attrtool evaluate zero-shot model.h5 features.h5")
def evaluate() -> None:
    """Measure a model or a vocabulary on photos whose classes you know.

    Each prints one JSON object. Accuracies are percentages, averaged per class, and never count an image whose
    label the model was given. FEATURES is a features artifact or a folder of images.
    """


def _also_write(result: Any, plot: Path | None, table: tuple[Path, ...], **_: Any) -> None:
    from attrtool.artifacts.evaluation import Evaluation
    from attrtool.evaluation.tables import write_table

    figures = (Evaluation.load(result) if isinstance(result, Path) else result).figures
    for path in table:
        write_table(path, figures)
    if plot:
        from attrtool.report.figures import save_plot

        save_plot(figures, plot)


_PLOT = click.Option(
    ["--plot"], type=OutputPath(replacing.plot, suffixes=(".png", ".svg", ".pdf")), help="Also draw the figures."
)
_TABLE = click.Option(
    ["--table"],
    type=OutputPath(replacing.artifact("evaluation"), suffixes=(".csv", ".tex")),
    multiple=True,
    help="Also write a table for a paper, as .csv or .tex. An -o that ends so gets only the table.",
)
for _name, _stage in STAGES.items():
    if _name.startswith("evaluate "):
        evaluate.add_command(stage_command(_stage, _PLOT, _TABLE, then=_also_write))
