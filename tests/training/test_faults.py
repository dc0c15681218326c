"""Faults that this process can stage. Those that need another process to die are in test_recovery.py."""

import errno
import json
import os
import shutil
import struct
import sys
from contextlib import ExitStack
from importlib.resources import files

import numpy as np
import pytest
import ray
from conftest import tiny_config
from s3_server import s3_bucket
from safetensors.numpy import load_file
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.record_writer import RecordWriter
from watching import COMPARABLE, NO_DRIFT, STAGES, assert_same_log, watch, watching

from rl_summ import InputError, Summarizer
from rl_summ.io.outputs import output_folder
from rl_summ.io.storage import Folder
from rl_summ.store.run_folder import write_log
from rl_summ.store.weights import digest
from rl_summ.training import algorithm
from rl_summ.training.pipeline import train
from rl_summ.training.sample_batches import RunnerBatch, deal

SAMPLE = files("rl_summ.data").joinpath("sample.jsonl").read_bytes()
CHECKPOINT_EACH_UPDATE = {"rl.epochs": 0.4, "rl.validations": 4}


class Stop(Exception):
    pass


def stop_before(update):
    def before_save(_, *place):
        if place == ("rl", update):
            raise Stop

    return before_save


@pytest.fixture(scope="module")
def config(tiny_run):
    """Only RL is left to train: four updates, each with a checkpoint."""
    return lambda more=None: tiny_config(
        "hysum", {"init_from": str(tiny_run), **CHECKPOINT_EACH_UPDATE, **(more or {})}
    )


@pytest.fixture(scope="module")
def unbroken(config, tmp_path_factory):
    return watch(config(), tmp_path_factory.mktemp("unbroken"))


@pytest.fixture(scope="module")
def _stopped(config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stopped")
    with pytest.raises(Stop):
        watch(config(), folder, stop_before(3))
    return folder


@pytest.fixture
def stopped(_stopped, tmp_path):
    """A run with checkpoints after RL's updates 1 and 2."""
    return shutil.copytree(_stopped, tmp_path / "run")


@pytest.fixture
def s3():
    with s3_bucket() as uri_of:
        yield uri_of


def contents(folder):
    return {path: path.read_bytes() for path in sorted(folder.iterdir())}


def assert_same(watched, unbroken):
    assert unbroken.movement("rl").any()
    assert watched.digests() == unbroken.digests()
    assert_same_log(watched.log, unbroken.log)


@pytest.mark.slow
def test_two_learners_give_the_weights_of_one(embedded_ray, tmp_path, monkeypatch):
    shortened = []

    def with_one_worker_row_at_first(batches, learners):
        [part] = [ray.get(batch.rows) if learners > 1 else batch.rows for batch in batches]
        if "gains" in (rows := part.get("worker", {})) and rows["gains"].any() and learners not in shortened:
            shortened.append(learners)
            row = np.abs(rows["gains"]).sum(1).argmax()
            batches = [RunnerBatch.of(part | {"worker": {key: array[[row]] for key, array in rows.items()}}, {})]
        return deal(batches, learners)

    monkeypatch.setattr(algorithm, "deal", with_one_worker_row_at_first)
    # The pointer's preset has every stage. test_recovery.py does the same for the default.
    settings = COMPARABLE | {"coherence_weight": 0.01, "worker": {"may_copy": True, "break_even": 0.6}}
    settings |= {"rl.train_encoder": True, "rl.batch_size": 7}
    one = watch(tiny_config("hysum-pointer", settings), tmp_path / "one")
    two = watch(tiny_config("hysum-pointer", settings | {"resources.learners": 2}), tmp_path / "two")

    assert shortened == [1, 2]
    for stage in STAGES:
        assert np.abs(one.movement(stage)).max() > 1e-4
        np.testing.assert_allclose(two.movement(stage), one.movement(stage), atol=2e-6, rtol=1e-3, err_msg=stage)
    assert_same_log(two.log, one.log, tolerance=1e-4)


def test_a_remote_runner_holds_the_learners_weights_after_a_restore(config, unbroken, stopped):
    resumed = watch(config({"resources.env_runners": 1}), stopped)
    assert_same(resumed, unbroken)
    after_restore = resumed.log[-2]
    assert after_restore["update"] == 3
    assert max(after_restore["manager/approx_kl"], after_restore["worker/approx_kl"]) < NO_DRIFT


def test_a_warm_start_and_users_rewards_reach_a_remote_runner(tiny_run, tmp_path, monkeypatch):
    source = (
        "from __future__ import annotations\nimport dataclasses, functools, os\n\n"
        "@dataclasses.dataclass\nclass Unused:\n    field: int\n\n"
        "@functools.cache\ndef {}(summary, document, reference):\n    return {} * (os.getpid() != {})\n"
    )
    (tmp_path / "in_file.py").write_text(source.format("two", 2, os.getpid()))
    (tmp_path / "in_module.py").write_text(source.format("three", 3, os.getpid()))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    rewards = {"from_file": {"function": "in_file.py:two"}, "from_module": {"function": "in_module:three"}}
    settings = {"pretrain": False, "init_from": str(tiny_run / "model"), "rewards": rewards, "resources.env_runners": 1}
    # Ray was started elsewhere, so its runner finds neither file: as on another machine, the code has to be sent.
    run = watch(tiny_config("hysum", settings | CHECKPOINT_EACH_UPDATE), tmp_path / "run")
    first = next(record for record in run.log if (record["stage"], record["update"]) == ("rl", 1))
    assert (first["reward/from_file"], first["reward/from_module"]) == (2, 3)
    assert max(first["manager/approx_kl"], first["worker/approx_kl"]) < NO_DRIFT
    inherited = load_file(tiny_run / "model/weights.safetensors")
    assert all(np.array_equal(run.first["rl"][name], inherited[name]) for name in inherited if "manager." in name)


@pytest.mark.parametrize(("value", "runners"), [("nan", 1), ("None", 0)])
def test_a_reward_that_is_no_number_is_named_and_changes_no_weight(config, tmp_path, monkeypatch, value, runners):
    (tmp_path / "bad.py").write_text(f"from math import nan\n\ndef reward(*_):\n    return {value}\n")
    settings = {"rewards.bad.function": f"{tmp_path}/bad.py:reward", "resources.env_runners": runners}
    at_the_end, stop = {}, algorithm.SummaryAlgorithm.stop
    monkeypatch.setattr(
        algorithm.SummaryAlgorithm, "stop", lambda self: at_the_end.update(self.trained_weights()) or stop(self)
    )
    with watching() as run, pytest.raises(InputError) as raised:
        train(config(settings), Folder.at(tmp_path / "run"))

    assert not isinstance(raised.value, ray.exceptions.RayError)
    ids = [json.loads(line)["id"] for line in SAMPLE.splitlines()]
    expected = f"The reward 'bad', on document {{}}, returned {value} instead of a finite number."
    assert str(raised.value) in map(expected.format, ids)
    assert digest(at_the_end) == digest({name: run.first["rl"][name] for name in at_the_end}) != digest({})
    assert not (tmp_path / "run" / "model").exists()


def test_a_full_disk_keeps_the_checkpoints(config, unbroken, stopped, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = contents(stopped / "checkpoints")
    message = r"Cannot write .*rl-.*3\.safetensors: No space left on device\. What was saved before is intact"
    with monkeypatch.context() as patches, pytest.raises(InputError, match=message):
        watch(config(), stopped, lambda *_: patches.setattr(os, "fsync", full))
    assert contents(stopped / "checkpoints") == before
    assert_same(watch(config(), stopped), unbroken)


@pytest.mark.parametrize("damage", [lambda data: data[:1000], lambda data: data[:9000] + b"rot!" + data[9004:]])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(config, unbroken, stopped, capsys, damage):
    newest = max((stopped / "checkpoints").iterdir())
    newest.write_bytes(damage(newest.read_bytes()))
    assert_same(watch(config(), stopped), unbroken)
    said = capsys.readouterr().err
    assert f"{newest} is damaged" in said
    assert "Resuming rl after update 1." in said


def test_a_checkpoint_that_cannot_be_read_just_now_is_kept(config, stopped):
    class Flaky:
        def __getattr__(self, name):
            return getattr(out.filesystem, name)

        def open_input_stream(self, path, **options):
            if "/checkpoints/" in path:
                raise OSError("Connection reset")
            return out.filesystem.open_input_stream(path, **options)

    out, before = Folder.at(stopped), contents(stopped / "checkpoints")
    with pytest.raises(InputError, match=r"Cannot read .*: Connection reset\.$"):
        train(config(), Folder(out.location, Flaky(), out.path))
    assert contents(stopped / "checkpoints") == before


def test_a_damaged_finished_stage_is_named(config, stopped):
    [stage] = (stopped / "stages").glob("manager-*")
    stage.write_bytes(b"")
    shutil.rmtree(stopped / "pretrained")  # Or the run would go on from that.
    with pytest.raises(InputError, match=f"{stage.name} is damaged .* delete it to train that stage again"):
        train(config(), Folder.at(stopped))


def test_changed_settings_and_data_are_named(config, stopped, tmp_path):
    (tmp_path / "fewer.jsonl").write_bytes(SAMPLE.split(b"\n", 1)[1])
    with pytest.raises(InputError, match=r"discount was 1\.0 and is now 0\.5; the data in .*fewer\.jsonl is not what"):
        train(config({"discount": 0.5, "data.source": str(tmp_path / "fewer.jsonl")}), Folder.at(stopped))


def test_another_model_to_fine_tune_is_refused(config, tiny_run, stopped):
    with pytest.raises(InputError, match="init_from gave it other first weights"):
        train(config({"init_from": str(tiny_run / "model")}), Folder.at(stopped))


def test_a_moved_reward_resumes_and_an_edited_one_does_not(config, tmp_path, capsys):
    def with_reward(file, value):
        (tmp_path / file).write_text(f"def reward(*_):\n    return {value}\n")
        return config({"rewards.mine.function": f"{tmp_path / file}:reward"})

    with pytest.raises(Stop):
        watch(with_reward("here.py", 1), tmp_path / "run", stop_before(3))
    with pytest.raises(Stop):
        watch(with_reward("here.py", 2), tmp_path / "run", stop_before(2))
    assert "rewards.mine has changed, so RL starts again" in capsys.readouterr().err
    watch(with_reward("moved.py", 2), tmp_path / "run")
    assert "Resuming rl after update 1." in capsys.readouterr().err
    with pytest.raises(InputError, match=r"holds a model of another rewards\.mine"):
        watch(with_reward("here.py", 3), tmp_path / "run")


def test_a_second_writer_is_refused(config, stopped):
    with (
        output_folder(Folder.at(stopped), "run.json"),
        pytest.raises(InputError, match="Another process is writing to"),
    ):
        train(config(), Folder.at(stopped))


def test_the_event_file_is_what_tensorboards_own_writer_makes(tmp_path):
    write_log(Folder.at(tmp_path), [{"stage": "rl", "update": 20, "reward/total": 0.5}])
    content = rest = next((tmp_path / "tensorboard").iterdir()).read_bytes()
    writer = RecordWriter(str(tmp_path / "expected"))
    while rest:
        [size] = struct.unpack_from("<Q", rest)
        message, rest = rest[12 : 12 + size], rest[16 + size :]
        writer.write(message)
    writer.close()
    assert content == (tmp_path / "expected").read_bytes()
    event = Event.FromString(message)
    assert [(event.step, each.tag, each.simple_value) for each in event.summary.value] == [(20, "rl/reward/total", 0.5)]


def test_a_run_from_and_to_s3_resumes(config, unbroken, s3):
    Folder.at(s3("data")).write("sample.jsonl", SAMPLE)
    settings = config({"data.source": s3("data/sample.jsonl")})
    with pytest.raises(Stop):
        watch(settings, s3("run"), stop_before(3))
    resumed = watch(settings, s3("run"))

    assert digest(resumed.first["rl"]) != digest(unbroken.first["rl"])
    assert_same(resumed, unbroken)
    assert not [name for name in Folder.at(s3("run")).names() if name.startswith(("checkpoints/", "writer"))]
    assert Summarizer.load(s3("run")).summarize("The council met on Monday and agreed to a cut.").sentences


def test_another_machines_lease_on_s3_holds_until_it_expires(s3):
    out = Folder.at(s3("run"))
    out.write("writer.json", json.dumps({"host": "elsewhere", "until": 1e12}).encode())
    with pytest.raises(InputError, match="Another process is writing"), output_folder(out, None):
        pass
    out.write("writer.json", json.dumps({"host": "elsewhere", "until": 0}).encode())
    with output_folder(out, None):
        [own] = set(out.names()) - {"writer.json"}
        assert json.loads(out.read(own))["pid"] == os.getpid()
    assert out.names() == ["writer.json"]


def test_of_two_machines_that_start_together_on_s3_only_one_writes(s3, monkeypatch, tmp_path):
    out, write, writers = Folder.at(s3("run")), Folder.write, []

    def start_as(host):
        monkeypatch.setattr("socket.gethostname", lambda: host)
        monkeypatch.setenv("RL_SUMM_CACHE", str(tmp_path / host))

    def write_after_the_other_machine(folder, *arguments):
        monkeypatch.setattr(Folder, "write", write)
        start_as("second")
        both.enter_context(output_folder(out, None))
        writers.append("second")
        start_as("first")
        write(folder, *arguments)

    start_as("first")
    monkeypatch.setattr(Folder, "write", write_after_the_other_machine)
    with ExitStack() as both, pytest.raises(InputError, match="Another process is writing"), output_folder(out, None):
        writers.append("first")
    assert writers == ["second"] and out.names() == []


def test_a_cache_whose_files_were_cut_short_is_made_again(pointer_run, tmp_path, monkeypatch, capsys):
    """The default preset caches its corpus alone."""
    config = tiny_config("hysum-pointer", {"init_from": str(pointer_run)})
    unbroken = watch(config, tmp_path / "unbroken")
    cache = shutil.copytree(os.environ["RL_SUMM_CACHE"], tmp_path / "cache")
    monkeypatch.setenv("RL_SUMM_CACHE", str(cache))
    for pattern in ("corpora/*/train.arrow", "word-vectors/*/sizes.json", "encodings/*/validation"):
        for path in cache.glob(pattern):
            os.truncate(path, path.stat().st_size // 2)
    assert_same(watch(config, tmp_path / "run"), unbroken)
    assert capsys.readouterr().err.count("is damaged, so it is being made again") == 3


def test_a_missing_bucket_is_named(config, s3):
    with pytest.raises(InputError, match=r"Cannot write s3://absent/run.*NO_SUCH_BUCKET"):
        train(config(), Folder.at(s3("run").replace("//bucket", "//absent")))
