"""A Pacific-wide report as a skipper uses it, in Chromium and Firefox: on paper, on a phone, months later."""

import io
import math
import re
import subprocess
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from tests.warehouse import handmade
from tests.warehouse.handmade import FIJI, add_forecast, area, feature, square
from tests.warehouse.report.browsers import PIXEL_OF, ChromiumTab, FirefoxTab, until
from warehouse.home import Home
from warehouse.report.page import write_report
from warehouse.store.reading import published

PACIFIC = {"lat": (-30, 20), "lon": (120, -90), "cell_degrees": 2}
BEST = (-1, -95)  # near the map's east edge, with the next nine around it
CLOSURE_COLOUR = (0xD1, 0x23, 0x2A)
SHOWN = "(selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility())"
BOXES = f"(selector) => ({SHOWN})(selector).map((each) => each.getBoundingClientRect().toJSON())"
NUMBERS = """() => {
    const holder = document.querySelector(".fishery:not([hidden]) .map");
    const plot = [...Bokeh.index].find((view) => holder.contains(view.el)).model;
    const { text, x, y } = plot.renderers.find((each) => each.glyph.type === "Text").data_source.data;
    return text.map((number, index) => [number, y[index], x[index]]);
}"""


def peaked(lat, lon, lead):
    return 20 + 1000 / (1 + (lat - BEST[0]) ** 2 / 50 + (lon % 360 - BEST[1] % 360) ** 2 / 60) + lead


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))

    def section(name, kind, box, **keys):
        return area(home.folder / f"{name}.json", kind, feature(square(*box), name=name), **keys)

    project = handmade.project_of(
        {"bigeye": PACIFIC, "albacore": FIJI, "squid": FIJI | {"period": "8day"}},
        {
            "pocket": section("High-seas pocket", "closure", (-170, -10, -150, 10), months=[2, 3]),
            "licence": section("Exclusive Economic Zone of the Line and Phoenix Islands", "zone", (-110, -9, -90, 9)),
            "all": section("Spawning ban", "closure", (160, -40, 200, 0), months=[2], fisheries=["albacore"]),
            "most": section("Shelf", "closure", (170, -24, 190, -10), months=[3], fisheries=["albacore"]),
        },
    )
    with handmade.filling(home.folder, project) as db:
        db.execute("DELETE FROM observations WHERE fishery = 'albacore' AND lat < -25")
        db.execute("UPDATE observations SET cpue = 0 WHERE month(period_start) % 2 = 0")
        add_forecast(db, project, "bigeye", cpue=peaked, leads=4)
        add_forecast(db, project, "albacore")
        add_forecast(db, project, "squid")
        handmade.add_skill(db, "bigeye", 1, 0.2)
        handmade.add_notice(db, "bigeye", "late data")
    with published(home) as db:
        write_report(db, home.report)
    return home.report


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    return {"chromium": ChromiumTab, "firefox": FirefoxTab}[request.param], request.getfixturevalue(request.param)


@pytest.fixture
def opening(browser, report):
    (kind, program), tabs = browser, []

    def opening(fishery="bigeye", width=1280, now="2019-01-15T12:00"):
        number = ["albacore", "bigeye", "squid"].index(fishery) + 1
        tabs.append(kind(program, f"{report.as_uri()}#fishery-{number}", width, now))
        return drawn(tabs[-1])

    yield opening
    for tab in tabs:
        errors = tab.evaluate("() => errors")
        tab.close()
        assert errors == []


def drawn(tab):
    until(lambda: tab.evaluate(BOXES, ".fishery[aria-busy=false]"))
    return tab


def text(tab, selector):
    return " ".join(tab.evaluate(f"(selector) => ({SHOWN})(selector).map((each) => each.innerText)", selector))


def middle_of(tab, selector):
    tab.evaluate(f"(selector) => ({SHOWN})(selector)[0].scrollIntoView({{ block: 'center' }})", selector)
    box = tab.evaluate(BOXES, selector)[0]
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def click(tab, selector):
    tab.click(*middle_of(tab, selector))
    return drawn(tab)


def period(tab):
    return text(tab, "[name=lead]:checked + span").splitlines()[0]


def pixels(picture):
    return np.asarray(Image.open(io.BytesIO(picture)).convert("RGB")).astype(int)


def is_near(picture, colour):
    return (abs(picture - colour) < 14).all(axis=2)


@pytest.mark.parametrize(("width", "is_enlarged"), [(1280, False), (360, True)])
def test_one_a4_sheet_has_the_whole_map_and_table_with_fishery_and_month(opening, poppler, width, is_enlarged):
    tab = opening(width=width, now="2019-02-15T12:00")
    sheets = (click(tab, ".enlarge") if is_enlarged else tab).a4()
    words, picture = (
        subprocess.run([*command, "-l", "1", "-", *out], input=sheets, capture_output=True, check=True).stdout
        for command, out in ((["pdftotext", "-layout"], ["-"]), (["pdftoppm", "-png"], []))
    )
    words = " ".join(words.decode().split())
    assert "bigeye, Feb 2019" in words
    assert len(re.findall(r"\d+ \d°[NS] 9\d°W", words)) == words.count("(100%)") == 10  # first and last columns

    # The sea's colour frames the box, so a map that is cut has none of it east of the best ground.
    sheet = pixels(picture)
    sheet = sheet[: len(sheet) // 2]
    rows, columns = np.nonzero(is_near(sheet, (0xFD, 0xE7, 0x25)))
    is_in_map = rows < rows.min() + 0.06 * sheet.shape[1]
    assert columns[is_in_map].mean() > 0.8 * sheet.shape[1]
    east_of_it = sheet[rows.min() : rows.min() + 50, columns[is_in_map].max() :]
    assert (abs(east_of_it - (0xEA, 0xF0, 0xF4)) < 3).all(axis=2).sum() > 500


@pytest.mark.parametrize(
    ("fishery", "now", "starts_on", "warning"),
    [
        ("albacore", "2019-01-31T23:30", "Jan 2019", None),
        ("albacore", "2019-03-01T00:30", "Mar 2019", "This forecast is from Jan 2019, which is over."),
        ("albacore", "2019-04-01T00:30", "Jan 2019", "Every period of this forecast is over."),
        ("squid", "2019-01-16T12:00", "9 Jan 2019", "This forecast is from 1 Jan 2019, which is over."),
    ],
)
def test_the_page_goes_by_the_readers_clock(opening, fishery, now, starts_on, warning):
    tab = opening(fishery, now=now)
    assert period(tab) == starts_on
    assert text(tab, ".fishery > .notice strong") == (warning or "")


def test_a_tab_that_was_left_open_moves_on_and_warns_of_a_past_month(opening):
    tab = opening("albacore")
    tab.evaluate("() => { now = '2019-02-10T12:00'; dispatchEvent(new Event('visibilitychange')); }")
    assert period(drawn(tab)) == "Feb 2019"
    click(tab, "[name=lead][value='1']")
    assert "The chosen period is over" in text(tab, ".notice")
    assert text(tab, "[name=lead] + span").count("over") == 1


def test_a_notice_shows_with_its_own_fishery(opening):
    tab = opening()
    assert "The bigeye forecast could not be updated" in text(tab, "[role=alert]")
    click(tab, "nav a")
    until(lambda: text(tab, "h2") == "albacore")
    assert text(tab, "[role=alert]") == ""


def test_a_seasonal_closure_is_named_and_outlined_only_in_force(opening):
    tab, outlines = opening(), []
    for lead, said in ((1, "Closed at other times"), (2, "Closed in this period")):
        click(tab, f"[name=lead][value='{lead}']")
        assert text(tab, ".closures") == f"{said}: High-seas pocket (Feb to Mar)."
        middle_of(tab, ".map")
        (left, top), (right, bottom) = (map(round, tab.evaluate(PIXEL_OF, at)) for at in ((12, -172), (-12, -148)))
        outlines.append(is_near(pixels(tab.screenshot())[top:bottom, left:right], CLOSURE_COLOUR).sum())
    assert outlines[0] == 0 < outlines[1]
    tab.click(*tab.evaluate(PIXEL_OF, (1, -161)))
    assert "Closed: High-seas pocket (Feb to Mar)" in text(tab, ".readout")


def test_the_page_says_when_there_is_no_open_ground(opening):
    tab = opening("albacore")
    assert "Every cell is closed in this period" in text(click(tab, "[name=lead][value='2']"), ".card")
    assert "usually fished at this time of year is closed" in text(click(tab, "[name=lead][value='3']"), ".card")


def test_a_phone_shows_every_number_and_figure_whole(opening):
    tab = opening(width=360)
    numbers = tab.evaluate(NUMBERS)
    assert [number for number, *_ in numbers] == [str(rank) for rank in range(1, 11)]
    places = [tab.evaluate(PIXEL_OF, place) for _, *place in numbers]
    assert min(math.dist(*pair) for pair in combinations(places, 2)) >= 17
    assert all(8 < x < 352 for x, _ in places)
    assert len(tab.evaluate(BOXES, ".grounds td")) == 10 * 11
    assert max(box["right"] for box in tab.evaluate(BOXES, "td, th, .map")) <= 360
    assert not tab.evaluate(f"(all) => ({SHOWN})(all).some((each) => each.scrollWidth > each.clientWidth)", "td, html")


def test_enlarge_shows_the_chosen_ground(opening):
    tab = click(opening(width=360), ".enlarge")
    for place in (BEST, (-1, -93)):
        (pane,), (whole,) = (tab.evaluate(BOXES, part) for part in (".map-window", ".map"))
        x, y = tab.evaluate(PIXEL_OF, place)
        assert whole["width"] > 2 * pane["width"]
        assert pane["left"] < x < pane["right"] and pane["top"] < y < pane["bottom"]
        tab.evaluate("() => document.querySelector('#fishery-2 .map-window').scrollTo(0, 0)")
        click(tab, "[data-rank='3']")


def test_a_finger_chooses_by_tapping_and_not_by_scrolling(opening):
    tab = opening(width=360)
    for part in ("[data-rank='5']", ".map"):
        x, y = middle_of(tab, part)
        tab.touch(*((x, y + 20 * step) for step in range(12)))
        assert "Rank 1," in text(tab, ".readout")
    until(lambda: tab.touch(middle_of(tab, "[data-rank='5']")) or "Rank 5," in text(tab, ".readout"), 10)


def test_the_keyboard_reaches_the_maps_cells(opening):
    tab = opening("albacore")
    until(lambda: tab.press("Tab") or tab.evaluate(BOXES, ".map-window:focus"), 10)
    seen = [text(tab, ".readout dd").splitlines()[0]]
    for key in ("ArrowRight", "ArrowLeft", "ArrowLeft", "ArrowUp", "ArrowDown", "ArrowDown"):
        tab.press(key)
        seen.append(text(tab, ".readout dd").splitlines()[0])
    east = ["22.5°S 172.5°W", "22.5°S 172.5°W", "22.5°S 177.5°W"]
    assert seen == [*east, "22.5°S 177.5°E", "17.5°S 177.5°E", "22.5°S 177.5°E", "27.5°S 177.5°E"]


def test_a_reload_and_another_fishery_keep_the_month_and_the_measure(opening):
    tab = click(click(opening(), "[name=lead][value='3']"), "[value=difference]")
    click(tab, "nav a")
    until(lambda: text(tab, "h2") == "albacore")
    assert period(drawn(tab)) == "Mar 2019"
    tab.reload()
    assert (text(drawn(tab), "h2"), period(tab)) == ("albacore", "Mar 2019")
    assert text(tab, ".scale-title").startswith("Difference")
    assert text(tab, "h3").startswith("Top grounds for Mar 2019")
