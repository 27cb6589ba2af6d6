"""Run the examples of the README and the manual, and check their links."""

import re
import shlex
import shutil

import pytest

from tests.helpers import ROOT, SAMPLES, run_cli

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
CODE_BLOCK_PATTERN = re.compile(r"(?s)```(console|python)\n(.*?)```")
COMMAND_PATTERN = re.compile(r"(?m)^\$ imgquant (.*)\n((?:[^$].*\n)*)")  # The arguments and the expected output.
RELATIVE_LINK_PATTERN = re.compile(r"\]\((?!http)([^)#]*)#?([^)]*)\)")  # The target and the anchor.

pytestmark = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_page_starts_with_a_title(page):
    assert page.read_text(encoding="utf-8").startswith("# ")


def test_examples_print_the_documented_output(page):
    shutil.copytree(SAMPLES, "samples")
    for language, block in CODE_BLOCK_PATTERN.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(block, {"__name__": "__main__"})
        for arguments, expected_output in COMMAND_PATTERN.findall(block):
            output = run_cli(*shlex.split(arguments, comments=True)).out
            expected_fragments = expected_output.split("...\n")
            assert re.search(".*".join(map(re.escape, expected_fragments)), output, re.DOTALL), output


def test_relative_links_resolve(page):
    for target, anchor in RELATIVE_LINK_PATTERN.findall(page.read_text(encoding="utf-8")):
        target_path = page.parent / target if target else page
        assert target_path.exists()
        if anchor:
            heading_pattern = rf"(?im)^#+ {anchor.replace('-', '.')}$"
            assert re.search(heading_pattern, target_path.read_text(encoding="utf-8"))
