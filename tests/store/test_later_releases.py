"""A release may add settings, change presets and bring new rules. What was stored before it must not notice."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from documents import SAMPLE, settings, vocabulary
from typer.testing import CliRunner

from rl_summ import InputError
from rl_summ.cli.app import app
from rl_summ.config import loading
from rl_summ.config.loading import current_presets, flatten, load_config
from rl_summ.config.networks import Manager
from rl_summ.config.releases import first_release
from rl_summ.config.schema import Config, Reinforcement
from rl_summ.io.storage import Folder
from rl_summ.store.run_folder import check_resumable, presets_of, write_run
from rl_summ.store.stage_keys import stage_keys
from rl_summ.text.versions import CUT_RULES, FEATURES, WORD_TOKENIZERS


class LaterManager(Manager):
    depth: int = 1


class LaterReinforcement(Reinforcement):
    warm_up: int = 0


class LaterConfig(Config):
    manager: LaterManager = LaterManager()
    rl: LaterReinforcement = LaterReinforcement()


@pytest.mark.parametrize(
    "new, retrained", [({}, set()), ({"rl.warm_up": 5}, {"rl"}), ({"manager.depth": 2}, {"manager", "rl"})]
)
def test_a_new_setting_changes_keys_only_away_from_its_default(new, retrained):
    today = settings()
    later = LaterConfig(**loading.with_overrides(today.model_dump(), new))
    before, after = (stage_keys(config, "corpus", {}) for config in (today, later))
    assert {stage for stage in before if before[stage] != after[stage]} == retrained


def test_no_released_default_has_changed():
    assert first_release()["defaults"].items() <= dict(flatten(Config().model_dump(mode="json"))).items()


def test_a_run_keeps_the_presets_that_it_began_with(tmp_path, monkeypatch):
    folder, began = Folder.at(tmp_path), load_config("hysum", {"seed": 3})
    write_run(folder, began, data="same")
    later = {**current_presets(), "hysum": {**current_presets()["hysum"], "rl.epochs": 7, "discount": 0.5}}
    monkeypatch.setattr(loading, "current_presets", lambda: later)
    assert load_config("hysum", {"seed": 3}) != began
    assert load_config("hysum", {"seed": 3}, presets=presets_of(folder)) == began
    for preset, overrides, change in [("hysum", {}, "seed was 3"), ("rnes", {"seed": 3}, "task was")]:
        with pytest.raises(InputError, match=f"holds another run.*{change}"):
            check_resumable(folder, load_config(preset, overrides, presets=presets_of(folder)), "same")


def test_the_command_of_a_first_release_run_resumes_it_although_its_preset_has_changed(
    embedded_ray, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "fixtures" / "v1", tmp_path / "stored"))
    stored = dict(flatten(json.loads(Path("run/run.json").read_bytes())["settings"]))
    own = dict(flatten(loading.read_yaml(Path("settings.yaml")))) | {
        k: stored[k] for k in first_release()["presets"]["hysum"]
    }
    words = ["train", "hysum", "--out", "run", *(f"{key}={json.dumps(value)}" for key, value in own.items())]
    assert current_presets()["hysum"] != first_release()["presets"]["hysum"]
    assert "Resuming rl after update 1." in CliRunner().invoke(app, words, catch_exceptions=False).stderr
    assert json.loads(Path("run/run.json").read_bytes())["presets"] == first_release()["presets"]


def test_version_1_of_the_text_rules_gives_what_the_first_release_gave():
    tokenizer = WORD_TOKENIZERS[1]
    texts = [f"{row['article']} He didn’t pay -LRB- “£3.5m” -RRB- — in the U.S. 東京…" for row in SAMPLE]
    documents = [[tokenizer.words(f"{part}.") for part in text.split(". ")] for text in texts]
    cuts = [[list(cut) for cut in found] for sentences in documents for found in CUT_RULES[1](sentences)]
    exact = json.dumps([documents, [tokenizer.spans(text) for text in texts], cuts])
    assert hashlib.sha256(exact.encode()).hexdigest()[:16] == "0bd063773e1031ed"

    features = [FEATURES[1](sentences, vocabulary(), 40) for sentences in documents]
    # Weighted by place, so that columns which trade places are noticed too.
    sums = [sum(np.sum(a.ravel() * (1.0 + np.arange(a.size) % 7)) for a in arrays) for arrays in zip(*features)]
    assert sums == pytest.approx([42366, 6667568, 49018043, 115571, 1640686], rel=1e-5)
