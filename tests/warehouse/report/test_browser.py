import io
from datetime import date

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.warehouse import handmade
from tests.warehouse.handmade import FIJI, RARELY_FISHED, UNFISHED, add_forecast, area, feature, square
from tests.warehouse.report.browsers import PIXEL_OF
from warehouse.home import Home
from warehouse.report.page import write_report
from warehouse.store.reading import published

MARKUP = "z</script><img src=x onerror=alert(1)>{{7*7}}"
CLOSED = (-22.5, -177.5)
WITHHELD = (-17.5, -172.5)
WINTER_GROUND = (-17.5, 172.5)
LAND_COLOUR = (0xDC, 0xD8, 0xCD)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    project = handmade.project_of(
        {"albacore": FIJI, "unforecast": FIJI, MARKUP: FIJI | {"period": "8day"}},
        {
            "reserve": area(home.folder / "reserve.json", "closure", feature(square(-179, -24, -178, -23))),
            "speck": area(home.folder / "speck.json", "closure", feature(square(-177, -22, -176.999, -21.999))),
            "licence": area(home.folder / "licence.json", "zone", feature(square(175, -30, 185, -25), name=MARKUP)),
        },
    )
    with handmade.filling(home.folder, project) as db:
        add_forecast(db, project, "albacore")
        db.execute("UPDATE observations SET cpue = 0 WHERE fishery = 'albacore' AND month(period_start) % 2 = 0")
        db.execute(f"DELETE FROM observations WHERE (lat, lon) = {WINTER_GROUND} AND quarter(period_start) <> 3")
        add_forecast(db, project, MARKUP, cpue=lambda lat, *_: 0 * lat)
        db.execute(
            "INSERT INTO withheld_cells BY NAME SELECT set_id, fishery, lead, lat, lon FROM forecasts "
            f"WHERE (lat, lon) = {WITHHELD} OR fishery <> 'albacore' AND lead = 2"
        )
        for month in (1, 2, 3):
            add_forecast(db, project, "albacore", date(2018, month, 1), "backtest", leads=2)
            handmade.add_skill(db, "albacore", month, 0.2 / month)
        handmade.add_notice(db, MARKUP + " new", "error")
    with published(home) as db:
        write_report(db, home.report)
    return home.report


@pytest.fixture
def opening(chromium, report):
    """Opens the report offline, and fails the test on any request, error or dialog."""
    troubles = []

    def opening(width=1200, **device):
        page = chromium.new_page(viewport={"width": width, "height": 1400}, offline=True, **device)
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or troubles.append(request.url))
        page.on("console", lambda message: message.type in ("warning", "error") and troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: troubles.append(dialog.message))
        page.goto(report.as_uri())
        return drawn(page)

    yield opening
    for context in chromium.contexts:
        context.close()
    assert troubles == []


def drawn(page):
    page.wait_for_selector(".fishery[aria-busy=false]:visible")
    return page


def colour_at(page, *place):
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return picture.getpixel([round(value) for value in page.evaluate(PIXEL_OF, place)])


def test_the_map_has_land_and_runs_unbroken_across_180(opening):
    page = opening()
    assert colour_at(page, -17.8, 178) == LAND_COLOUR
    west, east = (page.evaluate(PIXEL_OF, (-21, lon))[0] for lon in (179.5, -179.5))
    assert 10 < east - west < 50
    poor, rich = colour_at(page, -11, 171), colour_at(page, -29, -179)
    assert sum(rich) > sum(poor) + 50


def test_hovering_tells_of_the_cell_at_the_chosen_lead(opening):
    page = opening()
    page.get_by_label("lead 3").first.check()
    readout = drawn(page).locator(".readout:visible")
    for place, texts in {
        (-12.5, -172.5): ["12.5°S 172.5°W", "8.6–34.5", "fish per 1000 hooks", "24 periods", "ocean +2.0"],
        RARELY_FISHED: ["Rarely fished"],
        UNFISHED: ["Not fished", "Unranked"],
        WINTER_GROUND: ["Not in this season", "Unranked"],
        CLOSED: ["Closed"],
        WITHHELD: ["Withheld"],
    }.items():
        page.mouse.move(*page.evaluate(PIXEL_OF, place), steps=2)
        for text in texts:
            expect(readout).to_contain_text(text)
    expect(page.locator("h3:visible").first).to_contain_text("Top grounds for Mar 2019")
    expect(page.locator(".grounds:visible")).not_to_contain_text("22.5°S 177.5°W")


def test_each_measure_has_its_own_colours_and_scale(opening):
    page, seen = opening(), {}
    for measure in ("cpue", "p_central", "difference"):
        page.check(f"#fishery-1 [value={measure}]")
        seen[drawn(page).locator(".scale-title:visible").inner_text()] = colour_at(page, -11, 171)
    assert [title.split()[0] for title in seen] == ["Expected", "Chance", "Difference"]
    assert len(set(seen.values())) == 3
    red, _, blue = seen["Difference from normal, fish per 1000 hooks"]
    assert red > blue  # above normal is warm
    assert page.locator(".chart:visible").count() == 2


def test_the_chance_of_any_catch_shows_only_where_zeros_are_common(opening):
    page = opening()
    page.get_by_label("Any catch").check()
    expect(drawn(page).locator(".scale-title:visible")).to_have_text("Chance of any catch, %")
    expect(page.locator(".readout:visible")).to_contain_text("Any catch25%")
    expect(page.locator(".grounds:visible")).to_contain_text("Any catch")
    expect(page.locator(".trust:visible")).to_contain_text("chance of any catch had 12% less squared error")
    page.get_by_role("link", name=MARKUP).click()
    expect(drawn(page).locator(".fishery:visible")).not_to_contain_text("Any catch")


def test_a_phone_needs_no_sideways_scrolling_and_a_tap_picks_a_cell(opening):
    page = opening(360, has_touch=True, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.touchscreen.tap(*page.evaluate(PIXEL_OF, (-12.5, 172.5)))
    expect(page.locator(".readout:visible")).to_contain_text("12.5°S 172.5°E")
    page.get_by_role("button", name="Enlarge").tap()
    assert drawn(page).locator(".map:visible").bounding_box()["width"] > 720
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_map_follows_the_window_even_through_a_width_of_nothing(opening):
    page = opening()
    for width, fits in ((1, "< 300"), (600, "> 500")):
        page.set_viewport_size({"width": width, "height": 1400})
        page.wait_for_function(f"() => document.querySelector('.map').offsetWidth {fits}")
    assert colour_at(drawn(page), -17.8, 178) == LAND_COLOUR


def test_names_stay_text_and_every_fishery_opens(opening):
    page = opening()
    expect(page.locator(".readout:visible")).to_contain_text(MARKUP)
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    page.get_by_role("link", name="unforecast").click()
    expect(page.locator(".fishery:visible")).to_contain_text("There is no forecast for this fishery")
    page.get_by_role("link", name=MARKUP).click()
    expect(drawn(page).locator("h2:visible")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0


def test_a_map_whose_cells_are_all_withheld_is_grey_and_says_why(opening):
    page = opening()
    page.get_by_role("link", name=MARKUP).click()
    drawn(page).locator(".fishery:visible").get_by_label("lead 2").check()
    expect(drawn(page).locator(".fishery:visible")).to_contain_text("16 cells are withheld", use_inner_text=True)
    assert colour_at(page, -11, 171) == (0xC3, 0xCA, 0xD0)
