"""The main path in the system's Firefox, driven by Marionette: WebDriver commands over a socket."""

import json
import os
import shutil
import socket
import subprocess
import time

import pytest

from ontokit.review.server import serving
from tests.review.conftest import MARKUP, decisions

ENTER, SHIFT = "\ue007", "\ue008"
PREFERENCES = {
    "marionette.port": 0,  # any free one, which it writes into its profile
    "network.dns.disabled": True,  # or it looks for updates and the like
    "network.proxy.type": 0,
}


def until(read, wanted=bool):
    deadline = time.monotonic() + 90
    while not wanted(found := read()):
        assert time.monotonic() < deadline, found
        time.sleep(0.1)
    return found


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.ask("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **parameters):
        body = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(body), body))
        self.stream.flush()
        *_, error, result = self.receive()
        assert error is None
        return result

    def shows(self, selector, text):
        script = f"return document.querySelector('{selector}').innerText"
        until(lambda: self.ask("ExecuteScript", script=script)["value"], lambda seen: text in seen)

    def type(self, text, holding=""):
        steps = [("keyDown", key) for key in holding]
        steps += [(move, key) for key in text for move in ("keyDown", "keyUp")]
        steps += [("keyUp", key) for key in holding]
        self.perform("key", [{"type": move, "value": key} for move, key in steps])

    def double_click(self, selector):
        element = self.ask("FindElement", using="css selector", value=selector)["value"]
        click = [{"type": move, "button": 0} for move in ("pointerDown", "pointerUp")]
        onto = {"type": "pointerMove", "origin": element, "x": 0, "y": 0}
        self.perform("pointer", [onto, *click, *click])

    def perform(self, device, actions):
        self.ask("PerformActions", actions=[{"type": device, "id": device, "actions": actions}])


@pytest.fixture
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("install Firefox to test the page in it")
    profile = tmp_path_factory.mktemp("firefox")
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as run:
        try:
            told = profile / "MarionetteActivePort"
            port = int(until(lambda: told.exists() and told.read_text()))
            with socket.create_connection(("127.0.0.1", port), 120) as link:
                yield Firefox(link.makefile("rwb"))
        finally:
            run.terminate()


def test_the_main_path_works_in_firefox(firefox, session):
    with serving(session) as link:
        firefox.ask("Navigate", url=link)
        firefox.shows("#value", "389")
        firefox.double_click("#approve")
        firefox.shows("#value", "4111")
        firefox.type("12", holding=SHIFT)
        firefox.type(f"a{ENTER}r")
        firefox.shows("#value", "junk")
        firefox.type(f"casked the ward{ENTER}/sciatica{ENTER}1")
        firefox.shows("#value", MARKUP)
        firefox.type(f"r{ENTER}u")
        firefox.shows("#message", "Undid")
        firefox.type(f"{ENTER}radiculitis")
        firefox.shows("#message", "it went to the search")
    chosen = {"389": ["038.9"], "4111": ["411.1", "041.11"], "42": [], "junk": ["724.3"]}
    assert decisions(session) == chosen
    assert "asked the ward" in session.path.read_text()
