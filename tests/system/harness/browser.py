"""Headless Chromium, for pages on disk."""

import json
import os

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from .packages import program

# The browser is to make no request of its own, so that any request is the page's.
QUIET = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --hide-scrollbars"""


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for argument in QUIET.split():
            options.add_argument(argument)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # Chromium does not start as root with it
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(service=Service(program("chromedriver")), options=options)

    def open(self, path, address="", width=1280, height=900, scheme="light", scale=1):
        """Loads the page afresh, and forgets what was logged before."""
        self.get("about:blank")
        self.console()
        self.requests()
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [preference]})
        self.get(path.as_uri() + address)

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def link(self, text):
        return self.find_element(By.LINK_TEXT, text)

    def texts(self, selector):
        """What each match shows, on one line."""
        script = "return [...document.querySelectorAll(arguments[0])].map((match) => match.innerText)"
        return [" ".join(text.split()) for text in self.execute_script(script, selector)]

    def console(self):
        """What was logged since the last call."""
        return [entry["message"] for entry in self.get_log("browser")]

    def requests(self):
        """The addresses that were asked for since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
