"""The project file as a whole: reading it, and the references between its sections."""

import re
import tomllib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, Field, ValidationError, model_validator

from warehouse.config.area import Area
from warehouse.config.catch import CatchSource
from warehouse.config.compute import Compute
from warehouse.config.estimator import Estimator
from warehouse.config.fishery import Fishery
from warehouse.config.ocean import IndexSource, OceanSource
from warehouse.config.port import Port
from warehouse.config.section import Section
from warehouse.errors import Refusal, likely_mend

# Ocean variables become columns of the feature tables, beside these.
FEATURE_COLUMNS = {"fishery", "period_start", "lat", "lon", "month", "effort", "cpue", "is_central"}
FEATURE_COLUMNS |= {"field", "patch_row", "patch_column", "modes", "is_filled"}

AnySource = CatchSource | OceanSource | IndexSource


class Project(Section):
    simulated: bool = Field(False, description="Marks the data as simulated wherever it shows.")
    catch: dict[str, CatchSource] = Field(default_factory=dict)
    ocean: dict[str, OceanSource] = Field(default_factory=dict)
    index: dict[str, IndexSource] = Field(default_factory=dict)
    fishery: dict[str, Fishery] = Field(min_length=1)
    area: dict[str, Area] = Field(default_factory=dict)
    model: dict[str, Estimator] = Field(default_factory=dict)
    port: dict[str, Port] = Field(default_factory=dict)
    compute: Compute = Compute()

    def select(self, names: Sequence[str], period: str | None = None) -> list[str]:
        """The named fisheries, or all; with `period`, those of them that have it."""
        for name in names:
            if name not in self.fishery:
                raise Refusal(f"there is no fishery {name!r}; {likely_mend(name, self.fishery)}")
        return [name for name in dict.fromkeys(names or self.fishery) if period in (None, self.fishery[name].period)]

    def ocean_of(self, name: str) -> dict[str, OceanSource]:
        chosen = self.fishery[name].ocean
        return self.ocean if chosen is None else {source: self.ocean[source] for source in chosen}

    def sources_of(self, name: str) -> dict[str, AnySource]:
        """By the name of their section, such as `ocean.sst`; the fishery's own catch comes first."""
        fishery = self.fishery[name]
        sources: dict[str, AnySource] = {f"catch.{key}": self.catch[key] for key in (fishery.catch, *fishery.support)}
        sources |= {f"ocean.{key}": source for key, source in self.ocean_of(name).items()}
        return sources | {f"index.{key}": source for key, source in self.index.items()}

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        for name, fishery in self.fishery.items():
            _refer(f"fishery.{name}.catch", [fishery.catch], "catch", self.catch)
            _refer(f"fishery.{name}.support", fishery.support, "catch", self.catch)
            _refer(f"fishery.{name}.ocean", fishery.ocean or (), "ocean", self.ocean)
            if fishery.catch in fishery.support:
                raise ValueError(f"fishery.{name}.support: {fishery.catch!r} is the fishery's own catch; remove it")
        for name, area in self.area.items():
            _refer(f"area.{name}.fisheries", area.fisheries or (), "fishery", self.fishery)
        return self

    @model_validator(mode="after")
    def _names_suit_the_feature_tables(self) -> Self:
        if names := [name for name in self.model if not re.fullmatch(r"[a-z][a-z0-9_]*", name)]:
            raise ValueError(f"model.{names[0]}: it names a table too, so use lower-case letters, digits and _")
        taken = set(FEATURE_COLUMNS)
        for name, source in self.ocean.items():
            if name != name.lower():
                raise ValueError(f"ocean.{name}: names of ocean sources are lower case; write [ocean.{name.lower()}]")
            for variable in source.variables(name):
                if variable in taken:
                    raise ValueError(f"ocean.{name}: the name {variable!r} is taken; choose another")
                taken.add(variable)
        return self


def load_project(path: Path) -> Project:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise Refusal(f"{path}: no such file; write one with `fishcast init`, or name yours with --config") from None
    except UnicodeDecodeError as error:
        raise Refusal(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"{path}: not valid TOML: {error}") from None
    try:
        return Project.model_validate(document, context={"folder": path.resolve().parent})
    except ValidationError as invalid:
        raise Refusal("\n".join(f"{path}: {_explain(error)}" for error in invalid.errors())) from None


def _refer(key: str, names: Sequence[str], section: str, known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{key}: there is no [{section}.{name}]; {likely_mend(name, known)}")


def _explain(error: Any) -> str:
    place = ".".join(str(part) for part in error["loc"])
    if error["type"] == "extra_forbidden":
        return f"{place}: unknown key; {likely_mend(error['loc'][-1], _keys_at(error['loc'][:-1]))}"
    if error["type"] == "missing":
        return f"{place}: missing; add it"
    if error["type"] == "value_error":
        return f"{place}: {error['ctx']['error']}".removeprefix(": ")
    return f"{place}: {error['msg'].replace('Input should', 'should')}, not {error['input']!r}"


def _keys_at(place: Sequence[str]) -> Collection[str]:
    section: type[BaseModel] = Project
    parts = iter(place)
    for key in parts:
        annotation: Any = section.model_fields[key].annotation
        if get_args(annotation)[:1] == (str,):
            next(parts)  # the user's own name for the section
        section = next(kind for kind in (annotation, *get_args(annotation)) if hasattr(kind, "model_fields"))
    return section.model_fields
