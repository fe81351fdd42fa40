"""The manual keeps up with the code."""

import re
from pathlib import Path

import pytest

from tagmem_ros.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_setting_is_listed_with_its_description():
    rows = re.findall(r"^\| `(.+?)` \|.*?\| (.+) \|$", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    listed = {key: text.partition(" One of `")[0] for key, text in rows}
    assert listed == {key: field.description for key, field, _ in Settings().described()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
