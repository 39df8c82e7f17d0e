#!/usr/bin/env python3
"""usage: screenshot.py

Makes docs/report.png, the README's picture of the page that objcctl report writes for the example app. It uses the
programs in $OBJCD_BIN (default: build/bin), and the packages that the tests need.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent


def main() -> None:
    sys.path += [str(TESTS / "system"), str(TESTS / "fixtures")]
    from harness import BIN, ROOT
    from harness.browser import Browser
    from harness.packages import build_example

    with tempfile.TemporaryDirectory() as folder, Browser() as browser:
        page = Path(folder, "Shop.html")
        subprocess.run([BIN / "objcctl", "report", build_example(Path(folder)), "-o", page], check=True)
        browser.open(page)
        end_of_images = browser.execute_script("return document.getElementById('before-main').offsetTop")
        browser.open(page, width=1120, height=end_of_images, scale=1.5)
        browser.save_screenshot(str(ROOT / "docs/report.png"))


if __name__ == "__main__":
    main()
