"""A typed function a stage: artifacts and settings in, an artifact out.

The commands, `api`, `run` and its scripts all call these functions. Every command imports these modules, so each
function imports the libraries that it needs.
"""

from attrtool.stages import answers, evaluation, features, text, training
from attrtool.stages.declaration import STAGES

__all__ = ["STAGES", "answers", "evaluation", "features", "text", "training"]
