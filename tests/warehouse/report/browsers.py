"""A tab in Chromium and one in Firefox, with the same few verbs."""

import base64
import json
import re
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

HEIGHT = 800
# Where a position is in the window, by the map's own scales.
PIXEL_OF = """([lat, lon]) => {
    const holder = document.querySelector(".fishery:not([hidden]) .map");
    const view = [...Bokeh.index].find((view) => holder.contains(view.el)), corner = view.el.getBoundingClientRect();
    return [corner.x + view.frame.x_scale.compute((lon + 360) % 360), corner.y + view.frame.y_scale.compute(lat)];
}"""
# Sets the reader's clock to `now`, which a test may move, and keeps the page's errors.
BEFORE_THE_PAGE = """() => {
    window.now = "%s";
    window.Date = class extends Date { constructor(...given) { super(...(given.length ? given : [now])); } };
    window.errors = [];
    addEventListener("error", (event) => errors.push(event.message));
    addEventListener("unhandledrejection", (event) => errors.push(`${event.reason}`));
}"""
KEYS = {"Tab": "\ue004", "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}
OFFLINE_PREFERENCES = 'user_pref("network.dns.disabled", true);'


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class ChromiumTab:
    def __init__(self, browser, address, width, now):
        is_phone = width < 500
        size = {"width": width, "height": HEIGHT}
        self._page = page = browser.new_page(viewport=size, offline=True, has_touch=is_phone, is_mobile=is_phone)
        page.add_init_script(f"({BEFORE_THE_PAGE % now})()")
        page.goto(address)
        self.evaluate, self.reload, self.close = page.evaluate, page.reload, page.close
        self.press, self.click, self.screenshot = page.keyboard.press, page.mouse.click, page.screenshot

    def touch(self, *points):
        send = self._page.context.new_cdp_session(self._page).send
        for step, (x, y) in enumerate(points):
            kind = "touchMove" if step else "touchStart"
            send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def a4(self):
        return self._page.pdf(format="A4")


@contextmanager
def firefox_at(program, profile):
    """Yields a function that sends a WebDriver BiDi command. Playwright drives only its own build of Firefox."""
    (profile / "user.js").write_text(OFFLINE_PREFERENCES)
    command, log = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"], profile / "log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            address = until(lambda: re.search(r"ws://\S+(?=\s)", log.read_text()))[0]
            with connect(f"{address}/session", max_size=None, proxy=None, ping_interval=None) as socket:

                def send(method, **parameters):
                    socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
                    reply = json.loads(socket.recv(120))
                    assert reply["type"] == "success", reply
                    return reply["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            process.terminate()


class FirefoxTab:
    def __init__(self, send, address, width, now):
        self._browser, self._tab = send, send("browsingContext.create", type="tab")["context"]
        send("script.addPreloadScript", functionDeclaration=BEFORE_THE_PAGE % now, contexts=[self._tab])
        self._send("browsingContext.setViewport", viewport={"width": width, "height": HEIGHT})
        self._send("browsingContext.navigate", url=address, wait="complete")

    def evaluate(self, function, argument=None):
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        reply = self._browser("script.evaluate", expression=call, target={"context": self._tab}, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def reload(self):
        self._send("browsingContext.reload", wait="complete")

    def close(self):
        self._send("browsingContext.close")

    def press(self, key):
        strokes = [{"type": kind, "value": KEYS[key]} for kind in ("keyDown", "keyUp")]
        self._send("input.performActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    def click(self, x, y):
        self._drag("mouse", (x, y))

    def touch(self, *points):
        self._drag("touch", *points)

    def screenshot(self):
        return base64.b64decode(self._send("browsingContext.captureScreenshot")["data"])

    def a4(self):
        # Shrinking to fit would hide a page that is too wide.
        sheets = self._send("browsingContext.print", page={"width": 21, "height": 29.7}, shrinkToFit=False)
        return base64.b64decode(sheets["data"])

    def _drag(self, kind, *points):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        steps = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
        pointer = {"type": "pointer", "id": kind, "parameters": {"pointerType": kind}, "actions": steps}
        self._send("input.performActions", actions=[pointer])

    def _send(self, method, **parameters):
        return self._browser(method, context=self._tab, **parameters)
