import json
import re

import pytest

from rl_summ.cli.presets import presets
from rl_summ.common.errors import InputError
from rl_summ.common.limits import MAX_SETTINGS_BYTES
from rl_summ.config.loading import PRESETS, changed, load_config, parse_overrides
from rl_summ.config.schema import Schedule
from rl_summ.tuning.plan import load_plan


@pytest.mark.parametrize(
    "preset, word, message",
    [
        ("hysum", "discont=1", "Unknown setting discont. Did you mean discount"),
        ("hysum", "env_runners=2", "Did you mean resources.env_runners"),
        ("hysum", "discount=2", "discount: Input should be less than or equal to 1"),
        ("hysum", "discount=nan", "discount"),
        ("hysum", "rl.episodes=1", "rl.episodes of 2 or more"),
        ("hysum", "seed=20260101120000", "seed"),
        ("hysum", "discount", "KEY=VALUE"),
        ("rnes", "worker.kind=seq2seq", "worker.kind has no effect"),
        ("rnes", "marker_scale=100", "marker_scale has no effect"),
        ("hysun", "seed=1", "neither a settings file nor a preset"),
    ],
)
def test_a_mistake_is_named(preset, word, message):
    with pytest.raises(InputError, match=message):
        load_config(preset, parse_overrides([word]))


def test_another_workers_setting_is_warned_of():
    heard = []
    load_config("hysum-pointer", {"worker.transformer": "mine", "worker.hidden_size": 5}, heard.append)
    assert heard == ["Warning: worker.transformer has no effect: worker.kind is cutter."]


def test_values_are_read_by_their_settings_type():
    words = ["marker_scale=1e3", "data.text_column=no", "manager.history=false", "coherence.filters=[1,2,3]"]
    config = load_config("hysum", parse_overrides(words))
    assert (config.marker_scale, config.data.text_column) == (1000, "no")
    assert (config.manager.history, config.coherence.filters) == (False, (1, 2, 3))


def test_a_file_builds_on_its_base_however_it_was_saved(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_bytes("base: RNES\r\ndata:\r\n  # limit: 5\r\nrl:\r\n  learning_rate: 1e-5\r\n".encode("utf-8-sig"))
    assert load_config(str(path)) == load_config("rnes", {"rl.learning_rate": 1e-5})


@pytest.mark.parametrize(
    "content, message",
    [
        ("seed: 1\nseed: 2", "seed is given twice"),
        ("a: &a [1]\nb: [*a, *a]", "aliases"),
        ("- a list", "key: value"),
        ("", "key: value"),
        ("base: mine.yaml", "loop"),
        ("rl: {", "not valid YAML"),
        ("#" * (MAX_SETTINGS_BYTES + 1), "larger than"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        load_config(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_opens_with_its_command(name):
    assert f"rl-summ train {name} " in PRESETS[name].read_text().splitlines()[1]


@pytest.mark.parametrize(
    "preset, settings, expected",
    [
        ("rnes", {"resources.env_runners": 33}, "only 32 of the 33 runners busy. .* set rl.tuned_batch_size=32, "),
        ("hysum-cluster", {"rl.batch_size": 8}, "only 8 of the 16 runners busy. .* raise the batch.$"),
        ("rnes", {"resources.env_runners": 32}, "^$"),
        ("rnes", {"resources.env_runners": 33, "rl.epochs": 0}, "^$"),
    ],
)
def test_more_runners_than_a_batch_can_use_get_a_warning(preset, settings, expected):
    warnings = []
    load_config(preset, settings, warnings.append)
    assert re.search(expected, "".join(warnings))


def test_the_cluster_preset_scales_the_rates_from_the_batches_that_they_were_tuned_for():
    small, large = load_config("hysum"), load_config("hysum-cluster")
    for name, schedule in large:
        if isinstance(schedule, Schedule):
            tuned = getattr(small, name)
            assert (schedule.tuned_batch_size or schedule.batch_size) == (tuned.tuned_batch_size or tuned.batch_size)


def test_all_removed_settings_are_named_at_once(save):
    path = save("old.yaml", "worker: {cut_rules_version: 2, min_fluency: 0.5}\nfluency_training: {epochs: 0}")
    with pytest.raises(InputError, match=r"Delete these .*cut_rules_version \(only safe.*fluency_training.epochs \("):
        load_config(path)


@pytest.mark.parametrize("name", PRESETS)
def test_a_printed_preset_is_that_preset_without_its_idle_settings(name, save, capsys):
    presets(name)
    printed, heard = capsys.readouterr().out, []
    assert load_config(save("mine.yaml", printed), warn=heard.append) == load_config(name) and heard == []
    assert "ppo_clip" not in printed and ("marker_scale" in printed) == load_config(name).rewrites


@pytest.mark.parametrize("table", [{}, {"U.S.": 2, "example.com": {"a.b": 1}, "example": 3}])
def test_a_mapping_for_a_reward_or_a_logger_stays_whole(save, table):
    loggers = {"my.module:Logger": {"tags": table}, "wandb": {}}
    own = {"rewards": {"mine": {"function": "a.py:f", "options": {"table": table}}}, "loggers": loggers}
    words = ["rewards.mine.function=a.py:f", f"rewards.mine.options.table={json.dumps(table)}"]
    typed = load_config("hysum", parse_overrides([*words, f"loggers={json.dumps(loggers)}"]))
    for config in (load_config(save("mine.yaml", json.dumps(own))), typed, changed(typed, {"seed": 1})):
        assert (config.rewards["mine"].options, config.loggers) == ({"table": table}, [loggers])


def test_a_search_can_choose_among_mappings(save):
    file = save("search.yaml", "rewards.mine.function: a.py:f\nsearch: {rewards.mine.options.table: [{}, {U.S.: 2}]}")
    plan = load_plan(file, {})
    tried = [changed(plan.config, point).rewards["mine"].options["table"] for point in plan.grid()]
    assert tried == [{}, {"U.S.": 2}]
