"""Save a picture of a report, from its title to its first section: picture.py PAGE PNG."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

page_path, picture = map(Path, sys.argv[1:])
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1150, "height": 900})
    page.goto(page_path.resolve().as_uri())
    top = {"x": 0, "y": 0, "width": 1150, "height": page.locator("#section-1").bounding_box()["y"]}
    page.screenshot(path=picture, full_page=True, clip=top)
