"""Headless Chromium with a fresh profile. Selenium is imported late, since `make test` lacks it.

with Browser("--host-resolver-rules=MAP *.test 127.0.0.1") as browser:
    browser.sign_in(server.url, token)
    browser.open(f"{server.url}/#/runs/{run['id']}")
    browser.shows("finished")
    assert not browser.problems()
"""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
]
_PATIENCE_SECONDS = 30

_SIGN_IN = """
const headers = {Authorization: `Bearer ${arguments[0]}`};
return fetch("/api/v1/session", {method: "POST", headers}).then(reply => reply.status);
"""
_FIND = """
const [selector, text] = arguments;
return [...document.querySelectorAll(selector)].filter(
    node => node.checkVisibility() && (node.innerText ?? "").includes(text));
"""


def _program(name: str) -> str:
    path = shutil.which(name)
    if not path and "ID=ubuntu" in Path("/etc/os-release").read_text().split():
        pytest.skip(f"there is no {name}, which Ubuntu has only as a snap")
    assert path, f"{name} is missing: run `scripts/setup browser`"
    return path


class Browser:
    """`driver` is Selenium's, for whatever is not here."""

    def __init__(self, *flags: str) -> None:
        chromium, chromedriver = _program("chromium"), _program("chromedriver")
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        self._home = tempfile.mkdtemp(prefix="postern-browser-")
        options: Any = webdriver.ChromeOptions()
        options.binary_location = chromium
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in [*_FLAGS, *as_root, f"--user-data-dir={self._home}/profile", *flags]:
            options.add_argument(flag)
        env = {"PATH": os.environ["PATH"], "HOME": self._home, "TMPDIR": self._home}
        service = Service(chromedriver, env=env)
        self.driver: Any = webdriver.Chrome(service=service, options=options)

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: Any) -> None:
        self.driver.quit()
        shutil.rmtree(self._home, ignore_errors=True)

    @property
    def url(self) -> str:
        return str(self.driver.current_url)

    def open(self, url: str) -> None:
        """Loads it afresh, even if only its fragment differs from the page's that is open."""
        self.driver.get("about:blank")
        self.driver.get(url)

    def run(self, script: str, *arguments: Any) -> Any:
        """Runs the body of a function in the page, and waits for a promise that it returns."""
        return self.driver.execute_script(script, *arguments)

    def devtools(self, command: str, **parameters: Any) -> Any:
        return self.driver.execute_cdp_cmd(command, parameters)

    def sign_in(self, origin: str, token: str) -> None:
        """Gets the session's cookie as the dashboard does, but without its form."""
        self.open(f"{origin}/assets/index.html")
        self.problems()
        assert self.run(_SIGN_IN, token) == 200

    def cookies(self) -> list[Any]:
        """Those of every site."""
        return list(self.devtools("Storage.getCookies")["cookies"])

    def text(self) -> str:
        return str(self.run("return document.body?.innerText ?? ''"))

    def until(self, look: Callable[[], Any], what: str = "it") -> Any:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (seen := look()):
            assert time.monotonic() < deadline, (
                f"{what} did not come at {self.url}:\n{self.text()[:2000]}\n{self.problems()}"
            )
            time.sleep(0.03)
        return seen

    def shows(self, text: str) -> None:
        self.until(lambda: text in self.text(), repr(text))

    def all(self, selector: str, text: str = "") -> list[Any]:
        """The visible elements that match now, and have this text."""
        return list(self.run(_FIND, selector, text))

    def find(self, selector: str, text: str = "") -> Any:
        """Waits for the first of them."""
        return self.until(lambda: self.all(selector, text), f"{selector} {text!r}")[0]

    def click(self, selector: str, text: str = "") -> None:
        """With the mouse, once it is there and enabled. A page may redraw it meanwhile."""
        from selenium.common.exceptions import StaleElementReferenceException

        def press() -> bool:
            with contextlib.suppress(StaleElementReferenceException):
                self.find(f":is({selector}):not(:disabled)", text).click()
                return True
            return False

        self.until(press, f"a click on {selector} {text!r}")

    def fill(self, **values: str) -> None:
        """Types into the fields of these names."""
        for name, value in values.items():
            field = self.find(f"[name={name}]")
            field.clear()
            field.send_keys(value)

    def press(self, keys: str) -> None:
        """Types wherever the focus is."""
        self.driver.switch_to.active_element.send_keys(keys)

    def problems(self) -> list[str]:
        """The console's errors since the last call: exceptions, violations of a Content Security
        Policy, and requests that failed."""
        return [x["message"] for x in self.driver.get_log("browser") if x["level"] == "SEVERE"]
