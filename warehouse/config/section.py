"""What the sections of a project file share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def _from_project_folder(location: str, info: ValidationInfo) -> str:
    if is_url(location) or not info.context:
        return location
    return str(info.context["folder"] / Path(location).expanduser())


Location = Annotated[str, AfterValidator(_from_project_folder)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Source(Section):
    delay_months: int = Field(0, ge=0, le=60, description="Months by which the source is usually published late.")
    max_age_months: int | None = Field(
        None,
        ge=0,
        description="`run` fails when the newest data is older. Default: the delay + 12, and at least 36 for catch.",
    )
