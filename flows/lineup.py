"""Which models a command runs for a fishery."""

from collections.abc import Iterable, Sequence

from models.interface import Patch
from models.registry import ALWAYS_RUN, ENSEMBLE, MODELS
from warehouse.config.project import Project
from warehouse.errors import Refusal, likely_mend


def lineup(project: Project, name: str, chosen: Sequence[str] = ()) -> list[str]:
    """The chosen models, or all the fishery's. The ensemble brings its members, and comes last."""
    configured, known = project.fishery[name].models, [*MODELS, ENSEMBLE]
    for place, models in ((f"fishery.{name}.models", configured), ("--model", chosen)):
        for model in models:
            if model not in known:
                raise Refusal(f"{place}: there is no model {model!r}; {likely_mend(model, known)}")
    wanted = set(chosen or [ENSEMBLE])
    if ENSEMBLE in wanted:
        wanted |= {*ALWAYS_RUN, *configured}
    return [model for model in known if model in wanted]


def patches_of(models: Iterable[str]) -> list[Patch]:
    declared = [MODELS[model].features for model in models if model != ENSEMBLE]
    return [features for features in declared if isinstance(features, Patch)]
