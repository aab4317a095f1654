"""GPX 1.1 waypoints."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from warehouse.exports.files import replacing
from warehouse.exports.waypoints import Waypoint
from warehouse.grid import wrapped
from warehouse.ports.shore import nearest_sea


def write_gpx(waypoints: list[Waypoint], path: Path, is_simulated: bool) -> None:
    gpx = Element("gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1", creator="fishcast")
    _add(SubElement(gpx, "metadata"), name="Fishing grounds" + " (SIMULATED data)" * is_simulated)
    centres = np.array([(waypoint.lat, waypoint.lon) for waypoint in waypoints])
    for waypoint, centre, (lat, lon) in zip(waypoints, centres, nearest_sea(centres), strict=True):
        notes = [*["SIMULATED"] * is_simulated, *waypoint.notes]
        notes += ["moved off land"] * (tuple(centre) != (lat, lon))
        point = SubElement(gpx, "wpt", lat=f"{lat:.6f}", lon=f"{wrapped(np.round(lon, 6)):.6f}")
        # Some plotters show `cmt`, and others `desc`.
        text = ", ".join(notes)
        _add(point, name="SIM-" * is_simulated + waypoint.name, cmt=text, desc=text, sym="Fishing Area")
    indent(gpx)
    with replacing(path) as draft:
        ElementTree(gpx).write(draft, encoding="UTF-8", xml_declaration=True)


def _add(parent: Element, **texts: str) -> None:
    """XML has no way to write most control characters."""
    for tag, text in texts.items():
        SubElement(parent, tag).text = "".join(letter if letter.isprintable() else " " for letter in text)
