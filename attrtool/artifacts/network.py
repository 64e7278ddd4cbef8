"""A trained network, as part of a model or of optimised associations."""

from dataclasses import dataclass, field

from attrtool.arrays import Array


@dataclass(kw_only=True)
class Network:
    """All that is needed to rebuild a network and run it."""

    trunk: str  # "features" where it reads feature rows; "alexnet" and "backbone" read pixels
    weights: dict[str, Array]  # by torch's names: `trunk.*`, `hidden.N.*` and `attributes.*`
    size: int = 0  # side in pixels of the square that the trunk is shown
    backbone: str = ""  # the name of the pretrained model that a "backbone" trunk started from
    config: str = ""  # that model's config.json
    skipped: list[str] = field(default_factory=list)  # training images that could not be read

    @property
    def reads_pixels(self) -> bool:
        return self.trunk != "features"
