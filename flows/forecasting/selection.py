"""Which models a command runs for a fishery."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from models.interface import CannotTrain, Model, Patch
from models.own import OwnModel
from models.registry import ALWAYS_RUN, ENSEMBLE, MODELS
from warehouse.config.project import Project
from warehouse.errors import Refusal, likely_mend


@dataclass(frozen=True)
class SelectedModels:
    members: dict[str, Model]
    has_ensemble: bool

    @property
    def names(self) -> list[str]:
        return [*self.members, *[ENSEMBLE] * self.has_ensemble]

    @property
    def patches(self) -> list[Patch]:
        return [model.features for model in self.members.values() if isinstance(model.features, Patch)]


def selected_models(project: Project, name: str, chosen: Sequence[str] = ()) -> SelectedModels:
    """The chosen models, or all the fishery's. The ensemble brings its members."""
    if taken := sorted(set(project.model) & {*MODELS, ENSEMBLE, "factor_screen"}):
        raise Refusal(f"model.{taken[0]}: the name is taken; choose another")
    configured, known = project.fishery[name].models, [*MODELS, *project.model, ENSEMBLE]
    for place, models in ((f"fishery.{name}.models", configured), ("--model", chosen)):
        for model in models:
            if model not in known:
                raise Refusal(f"{place}: there is no model {model!r}; {likely_mend(model, known)}")
    wanted = set(chosen or [ENSEMBLE])
    if ENSEMBLE in wanted:
        wanted |= {*ALWAYS_RUN, *configured}
    members = {model: MODELS.get(model) or _own(project, model) for model in known if model in wanted - {ENSEMBLE}}
    return SelectedModels(members, ENSEMBLE in wanted)


def _own(project: Project, name: str) -> Model:
    file, _, chosen = project.model[name].estimator.rpartition(":")
    try:
        return OwnModel(Path(file).read_bytes(), file, chosen)
    except (OSError, CannotTrain) as error:
        raise Refusal(f"model.{name}.estimator: {error}") from None
