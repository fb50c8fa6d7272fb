import re
import shlex
from pathlib import Path

import pytest
from skies import tile_image, write_fits

from lensview.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def test_every_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for band in "gri":
        write_fits(tmp_path / "tile" / f"{band}.fits", tile_image(), MAGZERO=30)
    tutorial_first = sorted(PAGES, key=lambda page: page.name != "tutorial.md")
    for language, code in (example for page in tutorial_first for example in examples(page)):
        if language == "python":
            exec(code, {})
        else:
            assert [main(shlex.split(line)[1:]) for line in code.splitlines()] == [0] * code.count(
                "\n"
            )
    assert float(re.search(r"accuracy: (.*)", capsys.readouterr().out)[1]) >= 0.8


def help_of(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    return capsys.readouterr().out


def test_every_command_and_option_that_is_named_exists(capsys):
    commands = re.findall(
        r"^  ([a-z-]+)  ", help_of("", capsys).partition("other commands")[2], re.M
    )
    helps = {command: help_of(command, capsys) for command in ("", *commands)}
    reference = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert all(f"`lensview {command}" in reference for command in commands)
    for line in (line for page in PAGES for line in page.read_text("utf-8").splitlines()):
        used = re.match(r"\s+lensview (\S+)", line)
        known = helps.get(used[1], helps[""]) if used else " ".join(helps.values())
        if used or not line.startswith("    "):
            assert [
                option
                for option in re.findall(r"(?<![\w-])--[a-z][a-z-]+", line)
                if option not in known
            ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_architecture_names_files_that_exist():
    root = Path(__file__).parents[1]
    paths = re.findall(r"`(\w+/[\w/.]*)`", (root / "docs" / "architecture.md").read_text())
    assert len(paths) > 20
    assert not [p for p in paths if not ((root / p).exists() or (root / "lensview" / p).exists())]
