"""docs/papers.md names results that the workflow makes, and functions that exist."""

import re

from redescent.config.config import ROOT
from redescent.plan.planner import make_plan

PAGE = ROOT / "docs" / "papers.md"


def test_each_result_is_built_by_all(tmp_path):
    plan = make_plan({"results": str(tmp_path)})
    built = {output for path in plan.to_build() for output in plan.steps[path].outputs}
    named = set(re.findall(r"`results/([^`]+)`", PAGE.read_text(encoding="utf-8")))
    assert len(named) > 20
    assert named <= built


def test_each_function_is_in_the_file_that_its_link_opens():
    links = re.findall(r"\[`(\w+)`\]\((\S+?\.py)\)", PAGE.read_text(encoding="utf-8"))
    assert len(links) > 20
    for name, file in links:
        source = (PAGE.parent / file).read_text(encoding="utf-8")
        assert re.search(rf"^(def|class) {name}\b", source, re.MULTILINE), (name, file)
