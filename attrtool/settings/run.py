"""The settings that `run` passes on to its stages."""

from attrtool.settings import Settings
from attrtool.settings.text import SourceSettings, TfIdfSettings, VocabularySettings
from attrtool.settings.training import NetworkSettings, TrainingSettings

PASSED_ON: dict[type[Settings], list[str]] = {
    SourceSettings: ["language", "contact", "allow_missing", "refresh", "rate"],
    TfIdfSettings: ["text_encoder"],
    VocabularySettings: ["budget"],
    TrainingSettings: ["subject"],
    NetworkSettings: [name for name, option in NetworkSettings.options().items() if option.help],
}
NAMES = frozenset(name for names in PASSED_ON.values() for name in names)
