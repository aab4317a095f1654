"""What a study is given, the models that it enters, and their scores over seeds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from models.history import History
from models.interface import Samples
from models.series import Floats

Scores = Mapping[str, float]


@dataclass(frozen=True)
class Experiment:
    samples: Samples  # the feature table of the study's model
    history: History
    decompose: Callable[[Floats, int], Floats]  # [series, step] to [series, step, mode]
    as_published: bool = False  # the paper's recipe, not the quick one


@dataclass(frozen=True)
class Result:
    model: str
    metric: str
    value: float  # the mean over seeds
    spread: float | None  # their standard deviation, if there are several
    seeds: int
    published_value: float | None
    note: str


@dataclass(frozen=True)
class Entry:
    """One of the models that a study compares."""

    model: str
    note: str
    trial: Callable[[int], Scores]  # trains with a seed and scores on the study's test
    published: Scores = field(default_factory=dict)
    is_random: bool = True

    def results(self, seeds: range) -> list[Result]:
        trials = [self.trial(seed) for seed in (seeds if self.is_random else seeds[:1])]
        results = []
        for metric in trials[0]:
            values = [trial[metric] for trial in trials]
            spread = float(np.std(values, ddof=1)) if len(values) > 1 else None
            published = self.published.get(metric)
            results.append(
                Result(self.model, metric, float(np.mean(values)), spread, len(values), published, self.note)
            )
        return results
