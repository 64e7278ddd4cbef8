"""attrtool encode"""

from pathlib import Path

from attrtool.cli.options import input_artifact
from attrtool.cli.stage import Output, stage


@stage("encode", example="attrtool encode model.h5 features.h5 -o attributes.h5")
@input_artifact("model")
@input_artifact("inputs", folder=True, nargs=-1, required=True, metavar="INPUT...")
def encode(model: Path, inputs: tuple[Path, ...], device: str, output: Output) -> None:
    """Describe images by their attributes, for your own tools.

    The result is a features artifact with a column an attribute, followed by the non-semantic part of a hybrid model.
    INPUT is image files and folders, or one features artifact.
    """
    from attrtool.artifacts.model import Model
    from attrtool.augmentation import encoding
    from attrtool.prediction.intake import take_in

    loaded = Model.load(model)
    output.save(encoding.encode(loaded, take_in(loaded, inputs, device, tolerant=False).data, device))
