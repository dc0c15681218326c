import pytest

from rl_summ import InputError
from rl_summ.config import loading
from rl_summ.config.loading import command_of, load_config
from rl_summ.io.storage import Folder
from rl_summ.store.run_folder import begun_in, check_resumable, write_run
from rl_summ.store.stage_keys import stage_keys


def test_a_command_keeps_its_meaning_after_its_preset_has_changed(tmp_path, monkeypatch):
    folder, began = Folder.at(tmp_path), load_config("hysum", {"seed": 3})
    write_run(folder, began, data="same", commands=command_of("hysum", {"seed": 3}))
    today = loading.preset_settings
    later = {"rl.epochs": 7, "rewards.length.weight": 0.5}
    monkeypatch.setattr(loading, "preset_settings", lambda name: {**today(name), **later})
    assert load_config("hysum", {"seed": 3}) != began
    assert load_config("hysum", {"seed": 3}, begun=begun_in(folder)) == began
    for preset, overrides, change in [("hysum", {}, "seed was 3"), ("rnes", {"seed": 3}, "task was")]:
        with pytest.raises(InputError, match=f"holds another run.*{change}"):
            check_resumable(folder, load_config(preset, overrides, begun=begun_in(folder)), "same")


@pytest.mark.parametrize(
    "change, retrained",
    [
        ({"resources.env_runners": 2, "data.source": "moved", "discount": 1.0}, set()),
        ({"rl.epochs": 5}, {"rl"}),
        ({"manager.hidden_size": 6}, {"manager", "rl"}),
        ({"data.max_tokens": 50}, {"coherence", "worker", "manager", "rl"}),
    ],
)
def test_a_setting_changes_the_keys_of_the_stages_that_it_shapes(change, retrained):
    before, after = (stage_keys(load_config("hysum", each), "origin", {}) for each in ({}, change))
    assert {stage for stage in before if before[stage] != after[stage]} == retrained
