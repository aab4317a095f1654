"""What `fishcast init` writes: commented sections, shared between the presets, from the files in `sections/`."""

from dataclasses import dataclass
from importlib.resources import files

from warehouse.errors import Refusal, likely_mend

READY = "Check the services with `fishcast status --sources`; then `fishcast run` downloads the data and forecasts."


@dataclass(frozen=True)
class Preset:
    sources: tuple[str, ...]
    next_step: str = READY


PRESETS = {
    "albacore": Preset(("longline", "sst_monthly", "ssh", "chl", "oni")),
    "bigeye": Preset(("longline", "sst_monthly", "ssh", "chl", "subsurface", "oni")),
    "squid": Preset(
        ("logbook", "sst_daily", "ssh", "oni", "pdo"),
        "No squid catch with positions is public. Point [catch.logbook] at your own logbook and name its columns; "
        "then `fishcast run` downloads the ocean data and forecasts.",
    ),
    "skipjack": Preset(("purse_seine", "sst_monthly", "ssh", "oni")),
}


def preset_text(name: str) -> str:
    if name not in PRESETS:
        raise Refusal(f"there is no preset {name!r}; {likely_mend(name, PRESETS)}")
    sections = files(__package__) / "sections"
    return "\n".join((sections / f"{part}.toml").read_text("utf-8") for part in (name, *PRESETS[name].sources))
