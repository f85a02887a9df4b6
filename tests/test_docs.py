"""The code in the README, the manual and the examples runs as it is written."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

import tagweave.cli
from helpers import write_jsonl
from tagweave.cli.app import app
from tagweave.registry.entries import registry
from tagweave_plugins.experiments.experiment import read_experiment
from tagweave_plugins.synthetic import generate

ROOT = Path(__file__).parent.parent
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(
    r"(?:Save\sthis\sas\s`(?P<file>[^`]+)`:\n\n)?^```(?P<language>\w*)\n(?P<code>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)


def blocks(page, *languages):
    found = FENCE.finditer(page.read_text(encoding="utf-8"))
    return [block for block in found if block["language"] in languages]


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def execute(*command, folder, **options):
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@each([page for page in PAGES if blocks(page, "python") and page != TUTORIAL])
def test_a_pages_python_runs(path, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(b["code"] for b in blocks(path, "python")), "utf-8")
    execute(sys.executable, "page.py", folder=tmp_path)


@each(PAGES)
def test_a_pages_commands_options_and_links_exist(path):
    program = typer.main.get_command(app)
    context = typer.Context(program)
    for block in blocks(path, "sh", "bash", "console"):
        lines = block["code"].replace("\\\n", " ")
        for name, rest in re.findall(r"^(?:\$ |uv run )?tagweave (\w+)([^|\n]*)", lines, re.M):
            assert name in program.list_commands(context)
            options = program.get_command(context, name).params
            known = {word for option in options for word in (*option.opts, *option.secondary_opts)}
            used = {word.partition("=")[0] for word in shlex.split(rest, comments=True)}
            assert {word for word in used if re.match(r"--?[a-z]", word)} <= {*known, "--help"}
    for block in blocks(path, "toml"):
        tomllib.loads(block["code"])
    prose = FENCE.sub("", path.read_text(encoding="utf-8"))
    for target in re.findall(r"\]\(([^):#]+)[#)]", prose):
        assert (path.parent / target).exists()


def test_the_manuals_experiment_runs(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("tagweave_plugins.experiments.report.page.pictures", lambda *_: [])
    write_jsonl(tmp_path / "posts.jsonl", generate(400).to_dict("records"))
    parts = blocks(ROOT / "docs/experiments.md", "toml")
    (tmp_path / "e.toml").write_text("\n".join(part["code"] for part in parts))
    assert "Nested" in cli("run", tmp_path / "e.toml", "-o", tmp_path / "out").stdout


@each(sorted(ROOT.glob("examples/*.toml")))
def test_an_example_experiment_is_valid(path, monkeypatch):
    monkeypatch.setenv("TAGWEAVE_TEST_DATA", "data")
    assert read_experiment(path).contenders


@pytest.mark.slow
@each(sorted(ROOT.glob("examples/*.py")))
def test_an_example_script_runs(path, tmp_path):
    assert execute(sys.executable, path, folder=tmp_path)


@pytest.mark.slow
def test_the_tutorial_word_for_word(tmp_path):
    script = ""
    for block in blocks(TUTORIAL, "python", "toml", "sh"):
        if block["language"] == "sh":
            script += block["code"]
        else:
            assert block["file"], "the reader is not told where to save this"
            script += f"cat > {block['file']} <<'SAVED'\n{block['code']}SAVED\n"
    ours = ("VIRTUAL_ENV", "PYTHONPATH", "UV_PROJECT_ENVIRONMENT")
    environment = {name: value for name, value in os.environ.items() if name not in ours}
    environment["TAGWEAVE"] = str(ROOT)
    printed = execute("bash", "-euc", script, folder=tmp_path, env=environment)
    assert all(words in printed for words in ("half_life", "1 passed", "fading_tags(half_life=30"))
    assert re.search(r"^FadingTags +0\.\d{3}", printed, re.MULTILINE)
    assert ">FadingTags</th>" in (tmp_path / "fading-results/report.html").read_text()

    def edited(old, new, command):
        plugin = tmp_path / "fading_tags.py"
        plugin.write_text(plugin.read_text().replace(old, new))
        command = f". .venv/bin/activate; {command} 2>&1 || true"
        return execute("bash", "-c", command, folder=tmp_path, env=environment)

    assert "Reusing 2 of 4 runs" in edited("0.5 **", "0.4 **", "tagweave run fading.toml")
    assert "not finite" in edited("nan=1.0", "nan=np.nan", "pytest")


def test_the_reference_has_every_public_name_and_the_manual_every_recommender():
    def words(*pages):
        text = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)
        return set(re.findall(r"`(\w+)", text))

    assert {*tagweave.__all__, *tagweave.cli.__all__} <= words("api.md")
    assert set(registry().names("recommender")) <= words("recommenders.md", "auto.md")
