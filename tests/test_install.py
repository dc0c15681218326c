"""The package, installed outside the checkout."""

import json
import os
import shutil
import site
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import made_files
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from documents import SAMPLE, SAMPLE_FILE
from packaging.requirements import Requirement

from rl_summ import Summarizer

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.slow


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("source") / "rl-summ"
    ignored = shutil.ignore_patterns(".*", "runs", "build", "dist", "__pycache__", "*.egg-info")
    shutil.copytree(ROOT, folder, symlinks=True, ignore=ignored)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
        run(*git, *arguments)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)  # By way of the sdist.
    return next(folder.glob("*.whl"))


def test_a_git_url_installs_the_files_of_the_wheel_under_one_name(repository, wheel, tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-compile"]
    run(*pip, "--target", tmp_path, f"git+{repository.as_uri()}")
    installed = {str(path.relative_to(tmp_path)) for path in (tmp_path / "rl_summ").rglob("*") if path.is_file()}
    assert installed == {name for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name}


@pytest.mark.parametrize("project", [".", "slim"])
def test_a_clone_without_symbolic_links_is_refused(repository, tmp_path, project):
    run("git", "clone", "-q", "-c", "core.symlinks=false", repository, tmp_path)
    command = [sys.executable, "-m", "build", "--no-isolation", "--skip-dependency-check", "-w", tmp_path / project]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode and "core.symlinks=true" in done.stdout + done.stderr


def test_the_wheel_trains_the_demo_and_summarizes(wheel, tmp_path):
    # A new environment that borrows this one's dependencies; a path line does not bring its editable install along.
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python, command = tmp_path / "venv/bin/python", tmp_path / "venv/bin/rl-summ"
    here = {"cwd": tmp_path, "env": {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}}
    run(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", wheel, **here)
    (tmp_path / "envs.py").write_text("raise SystemExit('the wrong envs')")

    assert str(tmp_path) in run(python, "-c", "import rl_summ.envs; print(rl_summ.envs.__file__)", **here)
    run(command, "train", "demo", "--out", "my run", **here)
    for model in ([], ["--model", "my run"]):
        assert "ferry" in run(command, "summarize", ROOT / "examples/article.txt", *model, **here).lower()
    run(command, "report", "my run", **here)
    assert (tmp_path / "my run/report.html").stat().st_size > 10_000


def slim_wheel_from(source, folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, source)
    return next(folder.glob("rl_summ_slim-*.whl"))


@pytest.fixture(scope="module")
def slim_wheel(repository, tmp_path_factory):
    return slim_wheel_from(repository / "slim", tmp_path_factory.mktemp("slim"))


def installed_for(requirements, extras=("",)):
    """The distributions here that the requirements need, with all that those need."""
    for requirement in map(Requirement, requirements):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": each}) for each in extras):
            yield (found := distribution(requirement.name))
            yield from installed_for(found.requires or [], ("", *requirement.extras))


class Slim:
    """A new environment with the slim wheel. Its dependencies are linked from this one, as tests stay offline."""

    def __init__(self, wheel, folder, *extras):
        self.folder = folder
        run(sys.executable, "-m", "venv", "--without-pip", folder)
        packages = next(folder.glob("lib/*/site-packages"))
        project = tomllib.loads((ROOT / "slim/pyproject.toml").read_text())["project"]
        wanted = project["dependencies"] + [each for name in extras for each in project["optional-dependencies"][name]]
        for found in {each.name: each for each in installed_for(wanted)}.values():
            for file in found.files:
                if ".." not in file.parts and file.locate().exists() and not (packages / file).exists():
                    (packages / file).parent.mkdir(parents=True, exist_ok=True)
                    (packages / file).symlink_to(file.locate())
        self.environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
        run(*pip, "install", "--no-index", wheel, cwd=folder, env=self.environment)

    def __call__(self, program, *arguments):
        command = [str(each) for each in (self.folder / "bin" / program, *arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=self.folder, env=self.environment)
        return done.returncode, done.stdout, done.stderr


@pytest.fixture(scope="module")
def slim(slim_wheel, tmp_path_factory):
    return Slim(slim_wheel, tmp_path_factory.mktemp("venv"))


def test_the_slim_wheel_is_the_same_by_git_url_and_has_the_full_ones_code(repository, slim_wheel, wheel, tmp_path):
    by_url = slim_wheel_from(f"git+{repository.as_uri()}#subdirectory=slim", tmp_path)
    slim, by_url, full = (set(zipfile.ZipFile(each).namelist()) for each in (slim_wheel, by_url, wheel))
    assert slim == by_url
    assert {name for name in full if name.endswith(".py") or name.startswith(("rl_summ/model", "rl_summ/text"))} <= slim


def test_the_slim_install_is_small(slim):
    assert sum(path.stat().st_size for path in slim.folder.rglob("*") if path.is_file()) < 280e6  # Room for pip.
    for heavy in ("torch", "ray", "transformers", "numba", "pyarrow"):
        assert f"No module named '{heavy}'" in slim("python", "-c", f"import {heavy}")[2]


@pytest.mark.parametrize("model", ["builtin", str(ROOT / "tests/fixtures/model-2")], ids=["builtin", "stored"])
def test_the_slim_install_gives_the_full_ones_summaries(slim, model, tmp_path):
    if model != "builtin":  # An earlier release's planner of other sizes cannot borrow the packaged graphs.
        assert "`rl-summ migrate`" in slim("rl-summ", "summarize", SAMPLE_FILE, "--model", model)[2]
        subprocess.run([sys.executable, "-m", "rl_summ", "migrate", model, tmp_path / "new"], check=True)
        model = str(tmp_path / "new")
    status, out, err = slim("rl-summ", "summarize", SAMPLE_FILE, "--json", "--model", model)
    assert status == 0, err
    expected = Summarizer.load(model).summarize_many(row["article"] for row in SAMPLE)
    assert [json.loads(line)["summary"] for line in out.splitlines()] == [summary.text for summary in expected]


@pytest.mark.parametrize(
    "command, advice",
    [
        *((name, "the full package, rl-summ") for name in ("tune", "batch", "serve", "evaluate", "score", "report")),
        ("train demo --out run", "`rl-summ train` needs the full package, rl-summ"),
        (f"summarize --model {ROOT}/tests/fixtures/v1/search", "has no ONNX graphs, so it needs the full package"),
        ("summarize --model s3://bucket/model", "rl-summ-slim[formats]"),
    ],
)
def test_the_slim_install_names_what_to_install(slim, command, advice):
    status, out, err = slim("rl-summ", *command.split())
    assert (status, out) == (2, "") and advice in err and err.count("\n") == 1


def test_other_formats_need_the_slim_installs_extra(slim, slim_wheel, save, tmp_path):
    plain = [
        save("a.md", "# Log\n\nIt rained."),
        save("a.csv", "text\nIt snowed.\n"),
        save("a.html", "<p>It froze.</p>"),
    ]
    plain.append(save("a.docx", made_files.docx()))
    rich = [save("a.pdf", made_files.pdf())]
    pq.write_table(pa.table({"text": ["It thawed."]}), tmp_path / "a.parquet")
    rich.append(tmp_path / "a.parquet")
    command = ["rl-summ", "summarize", "--json", *rich, *plain]
    status, out, err = slim(*command)
    assert (status, out.count("\n"), err.count("rl-summ-slim[formats]")) == (2, len(plain), len(rich))
    status, out, err = Slim(slim_wheel, tmp_path / "venv", "formats")(*command)
    assert (status, out.count("\n")) == (0, len(plain + rich)), err


def test_the_integrations_work_on_the_slim_install(slim_wheel, tmp_path):
    program = """
from langchain_core.documents import Document
from llama_index.core.schema import NodeWithScore, TextNode
from rl_summ.integrations.langchain import SummaryCompressor
from rl_summ.integrations.llama_index import SummaryPostprocessor

text, query = "The ferry runs every hour. The county council paid for the repairs.", "Who paid for the repairs?"
print(SummaryCompressor(max_sentences=1).compress_documents([Document(text)], query)[0].page_content)
nodes = [NodeWithScore(node=TextNode(text=text))]
print(SummaryPostprocessor(max_sentences=1).postprocess_nodes(nodes, query_str=query)[0].text)
"""
    slim = Slim(slim_wheel, tmp_path / "venv", "langchain", "llama-index")
    status, out, err = slim("python", "-c", program)
    assert (status, out) == (0, "The county council paid for the repairs.\n" * 2), err
    assert "No module named 'torch'" in slim("python", "-c", "import torch")[2]
