"""The public services on loopback, with their documented habits and errors, over an invented ocean."""

import hashlib
import re
import tempfile
import threading
from collections import deque
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import xarray as xr

EPOCH = datetime(1970, 1, 1)
DAY, MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")
WEB_PAGE = b"<!DOCTYPE html><html><body>Down for maintenance</body></html>"


def months(first, last, day=1):
    starts = np.arange(first, np.datetime64(last) + MONTH, dtype="datetime64[M]")
    return starts.astype("datetime64[s]") + (day - 1) * DAY


def days(first, last):
    return np.arange(first, np.datetime64(last) + DAY, dtype="datetime64[D]") + np.timedelta64(12 * 3600, "s")


@dataclass
class Product:
    variable: str
    units: str
    stamps: np.ndarray
    lats: np.ndarray
    lons: np.ndarray
    levels: np.ndarray | None = None
    mean: float = 22
    swing: float = 5
    revision: float = 0

    @property
    def axes(self):
        seconds = (self.stamps - np.datetime64(EPOCH)) / np.timedelta64(1, "s")
        depth = {} if self.levels is None else {"zlev": self.levels}
        return {"time": seconds, **depth, "latitude": self.lats, "longitude": self.lons}

    def window(self, **indices):
        axes = {name: xr.DataArray(axis[indices.get(name, slice(None))], dims=name) for name, axis in self.axes.items()}
        lat, lon, year = np.radians(axes["latitude"]), np.radians(axes["longitude"]), axes["time"] / 86400 / 365.25
        shape = (
            0.5 * np.cos(3 * lat)
            + 0.3 * np.sin(5 * lon + year)
            + 0.2 * np.sin(2 * np.pi * year)
            - axes.get("zlev", 0) / 300
        )
        values = (self.mean + self.swing * shape + self.revision).transpose(*axes).astype("float32")
        dataset = xr.Dataset({self.variable: values.assign_attrs(units=self.units)}, axes)
        dataset["time"].attrs["units"] = "seconds since 1970-01-01T00:00:00Z"
        return dataset.assign_attrs(history=f"served at {datetime.now().isoformat()}")


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def error(status, message, **headers):
    return Reply(f'Error {{\n    code={status};\n    message="{message}";\n}}\n'.encode(), status, headers)


def plain(status, reason):
    return Reply(reason.encode(), status, {"Content-Type": "text/plain"})


def netcdf(dataset, layout):
    with tempfile.TemporaryDirectory() as folder:
        dataset.to_netcdf(Path(folder) / "reply.nc", format=layout)
        return Reply((Path(folder) / "reply.nc").read_bytes())


class Services:
    """`faults` holds functions that each spoil one reply to a request matching `spoil`; `outage` answers all."""

    def __init__(self):
        self.erddap, self.psl, self.files = {}, {}, {}
        self.requests, self.faults, self.spoil, self.outage = [], deque(), "", None
        self.most_values = np.inf
        services = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                services.requests.append(unquote(self.path))
                reply = services.outage or services.answer(self.path, self.headers)
                if services.faults and re.search(services.spoil, unquote(self.path)):
                    reply = services.faults.popleft()(reply)
                self.send_response(reply.status)
                for header in ({"Content-Length": len(reply.body)} | reply.headers).items():
                    if header[1] is not None:
                        self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply.body)

            def log_message(self, *_):
                pass

        self.server = HTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # a client may hang up once it has the headers
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def answer(self, target, headers):
        path, query = urlsplit(target)[2:4]
        if found := re.fullmatch(r"/erddap/(?:info/(.+)/index|griddap/(.+))\.(csv|nc)", path):
            if (product := self.erddap.get(found[1] or found[2])) is None:
                return error(404, f"Not Found: Currently unknown datasetID={found[1] or found[2]}")
            if "[" in query:
                return Reply(WEB_PAGE, 400)
            if found[3] == "nc":
                return griddap(product, unquote(query), self.most_values)
            return info(product) if found[1] else axis(product, unquote(query))
        if path.startswith("/thredds/ncss/grid/Datasets/"):
            return self.thredds(path.split("/Datasets/")[1], {key: value for key, (value,) in parse_qs(query).items()})
        if isinstance(file := self.files.get(path, Reply(WEB_PAGE, 404)), Reply):
            return file
        tag = f'"{hashlib.sha256(file).hexdigest()}"'
        return Reply(status=304) if headers["If-None-Match"] == tag else Reply(file, headers={"ETag": tag})

    def thredds(self, path, query):
        file = path.removesuffix("/dataset.xml")
        year = re.search(r"\.(\d{4})\.nc$", file)
        if product := self.psl.get(file.replace(year[1], "{year}") if year else file):
            in_file = np.char.startswith(product.stamps.astype(str), year[1] if year else "")
            product = replace(product, stamps=product.stamps[in_file])
        if not product or not product.stamps.size:
            return plain(404, "FileNotFound: No such file or directory")
        return subset(product, query, self.most_values) if file == path else description(product)


def description(product):
    """As THREDDS 5 writes it: an evenly spaced axis does not list its values."""
    kinds = {"time": "Time", "zlev": "Height", "latitude": "Lat", "longitude": "Lon"}
    units = {"time": "days since 1800-01-01 00:00:0.0", "zlev": "m"}
    axes = product.axes | {"time": (product.stamps - np.datetime64("1800-01-01")) / np.timedelta64(1, "D")}
    text = ""
    for name, values in axes.items():
        steps = np.diff(values)
        is_even = np.allclose(steps, steps[:1])
        resolution = f' resolution="{steps.mean()}"' if steps.size else ""
        text += (
            f'<axis name="{name}" shape="{values.size}" type="double" axisType="{kinds[name]}">'
            f'<attribute name="units" value="{units.get(name, "degrees")}"/>'
            f'<values spacing="{"" if is_even else "ir"}regularPoint" npts="{values.size}" start="{values[0]}" '
            f'end="{values[-1]}"{resolution}>'
            f"{'' if is_even else ' '.join(map(str, values))}</values></axis>"
        )
    references = "".join(f'<axisRef name="{name}"/>' for name in axes)
    text += f'<gridSet name="{" ".join(axes)}">{references}<grid name="{product.variable}" type="float"/></gridSet>'
    return Reply(f'<?xml version="1.0" encoding="UTF-8"?>\n<gridDataset location="x">{text}</gridDataset>'.encode())


def subset(product, query, most_values):
    first, last = (np.datetime64(query[key].removesuffix("Z")) for key in ("time_start", "time_end"))
    west, spacing = float(query["west"]), product.lons[1] - product.lons[0]
    inside = {
        "time": (product.stamps >= first) & (product.stamps <= last),
        "latitude": (product.lats >= float(query["south"])) & (product.lats <= float(query["north"])),
        "longitude": (product.lons + spacing / 2 > west) & (product.lons <= float(query["east"])),
    }
    if query["var"] != product.variable:
        return plain(400, f"Variable: {query['var']} is not contained in the requested dataset")
    if not all(each.any() for each in inside.values()):
        return plain(400, "The requested range does not intersect the actual range")
    if inside["time"].sum() > 300:
        return Reply(WEB_PAGE, 502)
    chosen = {name: np.flatnonzero(each) for name, each in inside.items()}
    if wraps := west < product.lons[0]:  # it starts from the last column, and counts the labels from `west`
        chosen["longitude"] = np.r_[-1, chosen["longitude"]]
    window = product.window(**chosen)
    if wraps:
        window["longitude"] = west + spacing * np.arange(chosen["longitude"].size)
    if window[product.variable].size > most_values:
        return plain(403, f"Request Too Large: NCSS response too large, max = {most_values}")
    return netcdf(window.rename(latitude="lat", longitude="lon"), "NETCDF4")


def info(product):
    rows = [
        "Row Type,Variable Name,Attribute Name,Data Type,Value",
        'attribute,NC_GLOBAL,summary,String,"Invented, all"',
    ]
    rows += [
        f'dimension,{name},,double,"nValues={len(each)}, evenlySpaced=true"' for name, each in product.axes.items()
    ]
    return Reply("\n".join([*rows, f'variable,{product.variable},,float,"{", ".join(product.axes)}"']).encode())


def axis(product, name):
    values = [
        f"{(EPOCH + timedelta(seconds=v)).isoformat()}Z" if name == "time" else str(v) for v in product.axes[name]
    ]
    return Reply("\n".join([name, "UTC" if name == "time" else "degrees", *values, ""]).encode())


def griddap(product, query, most_values):
    if query.split("[")[0] != product.variable:
        return error(500, "Internal Server Error: destinationVariableName wasn't found")
    indices = {}
    for (name, values), bracket in zip(product.axes.items(), re.findall(r"\[(.*?)\]", query), strict=True):
        start, stride, stop = re.fullmatch(r"(\(.*?\)|\d+):(\d+):(\(.*?\)|\d+)", bracket).groups()
        first, last = sorted(int(end) if end.isdigit() else nearest(values, end[1:-1]) for end in (start, stop))
        if last >= len(values):
            return error(400, f"Query error: {name} Stop={last} is invalid")
        indices[name] = slice(first, last + 1, int(stride))
    if (window := product.window(**indices))[product.variable].size > most_values:
        return error(413, "Payload Too Large: Your query produced too much data")
    return netcdf(window, "NETCDF3_CLASSIC")


def nearest(values, text):
    wanted = (datetime.fromisoformat(text[:-1]) - EPOCH).total_seconds() if "T" in text else float(text)
    return int(np.abs(values - wanted).argmin())


def publish_wcpfc(services, page, release, zips):
    """As on WCPFC's page, the links are numbers whose text does not name the file."""
    links = []
    for number, (name, body) in enumerate(zips.items(), 819):
        location = f"/sites/default/files/{release}/{name}"
        services.files |= {location: body, f"/media/{number}": Reply(status=302, headers={"Location": location})}
        links.append(f'<li><a href="/media/{number}#.zip">Data, by year and month</a></li>')
    body = f'<html><a href="/about">About</a><ul>{"".join(links)}</ul></html>'
    services.files[page] = Reply(body.encode(), headers={"Content-Type": "text/html"})
