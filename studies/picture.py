"""Save a picture of a report, from its title to its verdicts: picture.py PAGE PNG."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

page_path, picture = map(Path, sys.argv[1:])
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1150, "height": 900})
    page.goto(page_path.resolve().as_uri())
    verdicts = page.locator("#section-2 table").first.bounding_box()
    top = {"x": 0, "y": 0, "width": 1150, "height": verdicts["y"] + verdicts["height"] + 16}
    page.screenshot(path=picture, full_page=True, clip=top)
