"""Check reports in Chromium, on a desktop's screen and a phone's. It needs `selenium`.

Without arguments it first builds three: the quick config's, and those of two tables.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from selenium import webdriver

ROOT = Path(__file__).parents[1]
SCREENS = (1100, 700), (390, 740)
QUIET = "background-networking", "component-update", "sync", "quic", "gpu"
FAULTS = """
const faults = [], all = selector => [...document.querySelectorAll(selector)];
for (const selector of ["h1", "#answer", "header img"]) {
    const box = document.querySelector(selector)?.getBoundingClientRect();
    if (!box?.height || box.bottom > innerHeight) faults.push(`${selector} is out of sight`);
}
for (const fold of all("details")) fold.open = true;
if (document.documentElement.scrollWidth > arguments[0]) faults.push("the page overflows");
for (const link of all("[href]").map(one => one.getAttribute("href")))
    if (link[0] != "#" || !document.getElementById(link.slice(1))) faults.push(`${link} is broken`);
for (const image of all("img"))
    if (!image.naturalWidth) faults.push(`a figure is broken: ${image.alt}`);
return faults;
"""


def built(folder: Path) -> Iterator[Path]:
    from sklearn.datasets import load_diabetes, load_wine

    def redescent(place: str, *arguments: str) -> None:
        command = [sys.executable, "-m", "redescent", *arguments]
        environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
        subprocess.run(command, cwd=folder / place, env=environment, check=True)

    redescent(".", "run", "--configfile", "config/quick.yaml")
    yield folder / "results/quick/report.html"
    cultivars = load_wine(as_frame=True).frame
    cultivars["target"] = cultivars["target"].map("cultivar {}".format)
    for name, table in {"numbers": load_diabetes(as_frame=True).frame, "names": cultivars}.items():
        (folder / name).mkdir()
        table.to_csv(folder / name / "table.csv", index=False)
        redescent(name, "init", "table.csv", "--target", "target")
        config = folder / name / "redescent.yaml"  # few draws give the same page sooner
        config.write_text(re.sub(r"(?m)^    draws: .*", "    draws: 6", config.read_text()))
        redescent(name, "run")
        yield folder / name / "results/report.html"


def chromium() -> webdriver.Chrome:
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        sys.exit("Install Chromium and its driver: apt-get install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for flag in "headless", "no-first-run", *(f"disable-{name}" for name in QUIET):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:  # it does not start as root otherwise
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def faults(browser: webdriver.Chrome, report: Path) -> Iterator[str]:
    for width, height in SCREENS:
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get(report.resolve().as_uri())
        for fault in browser.execute_script(FAULTS, width):
            yield f"{report} at {width} px: {fault}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="*", type=Path)
    given = parser.parse_args().reports
    with tempfile.TemporaryDirectory() as folder:
        reports = given or [*built(Path(folder))]
        with chromium() as browser:
            found = [fault for report in reports for fault in faults(browser, report)]
    if found:
        sys.exit("\n".join(found))
    print(f"{len(reports)} reports are in order at {' and '.join(str(w) for w, _ in SCREENS)} px")
