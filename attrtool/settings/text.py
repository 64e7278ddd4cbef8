"""The settings of the stages from articles to a vocabulary."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from attrtool import hub
from attrtool.settings import Seeded, Settings, setting

Selector = Literal[
    "submodular", "no-discrimination", "no-diversity", "no-saliency", "mrmr", "mcfs", "llc-fs", "mincorr"
]


@dataclass(frozen=True, kw_only=True)
class SourceSettings(Settings):
    language: str = setting("en", "Language of the articles, and so which Wikipedia.", metavar="CODE")
    contact: str = setting(
        "",
        "Your e-mail or web address, which Wikipedia requires. It is sent to the wiki, and not stored.",
        variable="ATTRTOOL_CONTACT",
        recorded=False,
    )
    allow_missing: bool = setting(False, "Succeed even if some classes have no article.")
    refresh: bool = setting(False, "Ask the wiki or read the dump again, whatever the cache holds.", recorded=False)
    rate: float | None = setting(
        None,
        "Most requests a minute, or 0 for no limit.",
        least=0,
        metavar="N",
        shown="200; no limit on loopback",
        recorded=False,
    )
    review: Path | None = setting(
        None, "Write the doubtful and missing classes as a file for --titles.", recorded=False
    )
    relatedness: float = setting(
        0.1,
        "Least cosine to a class's best page at which the page of another of its terms is kept too.",
        least=0,
        most=1,
        paper=0.0,
    )
    timeout: float = setting(30.0, "Seconds for a reply.", above=0, most=3600, recorded=False)
    retries: int = setting(4, "Further attempts at a request that fails.", least=0, most=100, recorded=False)
    maxlag: int = setting(5, "Give way while the wiki's database lags by more seconds than this.", recorded=False)

    @property
    def redoes_current(self) -> bool:
        return self.refresh


@dataclass(frozen=True, kw_only=True)
class TfIdfSettings(Settings):
    text_encoder: str = setting(
        hub.TEXT_ENCODER,
        "Hugging Face model that embeds each class's name and first words.",
        paper="none",
        metavar="NAME|FOLDER|none",
        parse=lambda name: hub.pinned(name or "none"),
        pretrained=True,
    )
    weighting: Literal["fading", "paper"] = setting(
        "fading",
        "Let early words count for more and add views of colours and patterns, or take normalised tf x log idf.",
        paper="paper",
    )
    max_words: int = setting(0, "Words read of an article; 0 is all.", least=0, paper=500)
    language: str = setting("en", "Name or code of the stemmer's language, or none.")


@dataclass(frozen=True, kw_only=True)
class TopicSettings(Seeded):
    engine: Literal["gibbs", "gensim"] = setting("gibbs", "Gibbs sampling, or variational Bayes.")
    count: int = setting(200, "Number of topics.", flag="--topics", least=1, most=10_000)
    passes: int | None = setting(None, "Passes over the articles.", least=1, shown="40 to 100; gensim: 10")
    min_articles: int = setting(2, "Articles that must use a word.", least=1, paper=1)
    junk_share: float = setting(0.1, "Share of topics marked as junk (rho).", least=0, most=1)


@dataclass(frozen=True, kw_only=True)
class VocabularySettings(Seeded):
    budget: float = setting(1200.0, "Total cost of the words; a salient word costs 1.", least=1, metavar="COST")
    count: int | None = setting(
        None, "Choose just so many attributes, whatever they cost. Up to half are phrases.", least=1
    )
    phrases: bool = setting(
        True, "Take every class's phrases about looks. They cost nothing.", opposite="--no-phrases", paper=False
    )
    background: float = setting(
        4.0,
        "Further words for each unit of the budget, which count in a score but are never given as reasons.",
        least=0,
        paper=0.0,
    )
    method: Selector = setting("submodular", "Equation 6, an ablation of it, or a baseline.")
    diversity: float = setting(1e-3, "Weight of diversity over topics (lambda).", least=0)
    gamma: float = setting(2.0, "Extra cost of a word of junk topics.", least=0, paper=20.0)
    abstract_cost: float = setting(5.0, "Extra cost of a word that seems abstract.", least=0, paper=0.0)
    sharpness: float = setting(
        2.0,
        "Power of the tf-idf weights in the graph; above 1, it favours words that dominate an article.",
        least=0.1,
        most=4,
        paper=1.0,
    )
    readable: bool = setting(
        True,
        "Leave names, filler, fragments and near-duplicates to the background.",
        opposite="--any-word",
        paper=False,
    )
    partners: int = setting(
        256, "Above 2N classes, compare each class with only N others; 0 compares all.", least=0, paper=0
    )
    both_passes: bool = setting(False, "Also pick by plain gain, and keep the better set.")
