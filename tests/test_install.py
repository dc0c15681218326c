"""The package, installed outside the checkout."""

import os
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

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
