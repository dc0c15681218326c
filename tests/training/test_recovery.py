"""Real processes are killed and interrupted, and the result must be that of an unbroken run."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
import ray
import watching
import yaml
from conftest import tiny_config
from s3_server import s3_bucket
from watching import COMPARABLE, EVERY_STAGE, assert_same_log, heed_ctrl_c, in_every_stage, kill, watch

from rl_summ import Summarizer
from rl_summ.common.errors import InputError
from rl_summ.io.storage import Folder
from rl_summ.store.run_files import read_log, read_search
from rl_summ.training import algorithm
from rl_summ.training.runner_pool import RunnerPool
from rl_summ.training.sample_batches import deal

pytestmark = pytest.mark.slow

PATIENCE_SECONDS = 600
# Five updates an epoch, and checkpoints after updates 3, 5, 8 and 10.
TWO_EPOCHS = in_every_stage(epochs=2, batch_size=16, validations=4)
STALLING_REWARD = """
import pathlib, time, traceback

def reward(*_):
    folder = pathlib.Path({folder!r})
    is_sampling = any(frame.name == "sample" for frame in traceback.extract_stack())  # Validation calls it too.
    if is_sampling and (folder / "stall").exists():
        (folder / "stalled").touch()
        time.sleep(3600)
    return 0
"""


def settings_file(folder, config, **more):
    path = folder / "settings.yaml"
    path.write_text(yaml.safe_dump(config.model_dump(mode="json") | more))
    return path


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def processes_in(session):
    """Those that are alive. Ray's own all stay in the session of the command that started them."""
    found = []
    for line in subprocess.check_output(["ps", "-A", "-o", "pid=,stat="], text=True).splitlines():
        pid, state = line.split()
        with suppress(ProcessLookupError):
            if not state.startswith("Z") and os.getsid(int(pid)) == session:
                found.append(int(pid))
    return found


def run(*command, **options):
    command = [sys.executable, *map(str, command)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False, **options)


def joining_this_ray():
    """An environment that saves a command the start of its own Ray."""
    from rl_summ.cluster.connection import _token

    address = ray.get_runtime_context().gcs_address
    return os.environ | {"RAY_ADDRESS": address, "RAY_AUTH_TOKEN": _token(), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@pytest.fixture
def stalling(tiny_run, tmp_path):
    """Settings with a reward that hangs while `stalled_command` is in use."""
    (tmp_path / "reward.py").write_text(STALLING_REWARD.format(folder=str(tmp_path)))
    return {"init_from": str(tiny_run), "rewards.stalling.function": f"{tmp_path}/reward.py:reward"}


@contextmanager
def stalled_command(folder, *words):
    """`rl-summ` with its own Ray, hanging in RL's first sample. Nothing of it may outlive the block."""
    (folder / "stall").touch()
    with (folder / "stderr").open("w") as stderr:
        process = subprocess.Popen(
            [sys.executable, "-m", "rl_summ", *map(str, words)],
            stderr=stderr,
            start_new_session=True,
            preexec_fn=heed_ctrl_c,
        )
    try:
        wait_until(lambda: (folder / "stalled").exists() or process.poll() is not None)
        assert len(processes_in(process.pid)) > 3, (folder / "stderr").read_text()
        yield process
        process.wait(PATIENCE_SECONDS)
        wait_until(lambda: not processes_in(process.pid))
    finally:
        (folder / "stall").unlink()
        for pid in processes_in(process.pid):
            kill(pid)


# A kill is the stage, the checkpoint that is never finished, and the one before it. Update 5 ends an epoch.
@pytest.mark.parametrize(
    "settings, kills",
    [
        ({}, [("manager", 8, 5), ("rl", 3, 0), ("rl", 8, 5)]),
        (EVERY_STAGE | {"rl.epochs": 0.2}, [("coherence", 5, 3), ("worker", 10, 8)]),
    ],
    ids=["default", "other stages"],
)
def test_kills_in_every_stage_give_the_weights_of_an_unbroken_run(embedded_ray, tmp_path, capsys, settings, kills):
    config, out = tiny_config("hysum", TWO_EPOCHS | settings), tmp_path / "run"
    unbroken = watch(config, tmp_path / "unbroken")
    words = ["train", settings_file(tmp_path, config), "--out", out]
    resumption = ""
    for stage, lost, kept in kills:
        killed = run(watching.__file__, stage, lost, *words, env=joining_this_ray())
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        assert resumption in killed.stderr
        resumption = f"Resuming {stage} after update {kept}."
    finished = watch(config, out)

    assert resumption in capsys.readouterr().err
    assert finished.digests()["rl"] == unbroken.digests()["rl"]
    assert_same_log(read_log(Folder.at(out)), unbroken.log)
    for name in ("pretrained/weights.safetensors", "model/weights.safetensors"):
        assert (out / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()
    assert not list((out / "checkpoints").iterdir())


def test_steps_queued_on_a_runner_that_is_lost_give_what_sampling_in_turn_does(tiny_run, tmp_path, capsys):
    settings = {"init_from": str(tiny_run), "rl.epochs": 0.5, "rl.overlap": True}

    def kill_the_runner(watched, _, update):
        if update == 0:
            kill(ray.get(watched.algorithm.runners.actors[0].apply.remote(lambda _: os.getpid())))

    in_turn = watch(tiny_config("hysum", settings), tmp_path / "in_turn")
    queued = watch(tiny_config("hysum", settings | {"resources.env_runners": 1}), tmp_path / "queued", kill_the_runner)
    assert queued.digests() == in_turn.digests()
    assert capsys.readouterr().err.count("A rollout worker was lost") == 1


def test_two_runners_share_the_documents_and_a_killed_one_changes_nothing(tiny_run, tmp_path, monkeypatch, capsys):
    settings = {"init_from": str(tiny_run), "rl.epochs": 1, "rl.validations": 2, "resources.env_runners": 2}
    config, start, sampled = tiny_config("hysum", settings), RunnerPool._start, {}

    def recorded_start(pool, method, task, runners):
        request = start(pool, method, task, runners)
        if method == "sample":
            sampled.setdefault(request.runner, []).extend(task.documents.indices.tolist())
        return request

    with monkeypatch.context() as patches:
        patches.setattr(RunnerPool, "_start", recorded_start)
        unbroken = watch(config, tmp_path / "unbroken")
    first, second = sampled.values()
    assert len({*first, *second}) == len(first) + len(second) == 65

    victims = []

    def kill_a_runner(watched, _, update):
        actor = watched.algorithm.runners.actors[0]
        if update == 0:
            victims.append(ray.get(actor.apply.remote(lambda _: os.getpid())))
            kill(victims[0])
        elif update == 5:  # So that its replacement takes tasks, with weights that it has never seen.
            wait_until(lambda: len(watched.algorithm.runners.available()) == 2)
            assert ray.get(actor.apply.remote(lambda _: os.getpid())) != victims[0]

    broken = watch(config, tmp_path / "broken", kill_a_runner)
    assert "A rollout worker was lost" in capsys.readouterr().err
    assert broken.digests() == unbroken.digests()
    assert_same_log(broken.log, unbroken.log)


def test_a_runner_that_was_out_of_reach_keeps_its_weights(tiny_run, tmp_path):
    settings = {"init_from": str(tiny_run), "rl.epochs": 0.5, "rl.validations": 2}

    def lose_sight_of_the_runner(watched, _, update):
        group = watched.algorithm.env_runner_group
        group.foreach_env_runner(lambda _: ray.exceptions.RaySystemError("unreachable"), local_env_runner=False)
        assert not group.healthy_env_runner_ids()

    in_turn = watch(tiny_config("hysum", settings), tmp_path / "in_turn")
    remote = tiny_config("hysum", settings | {"resources.env_runners": 1})
    assert watch(remote, tmp_path / "remote", lose_sight_of_the_runner).digests() == in_turn.digests()


def test_a_task_that_kills_each_runner_stops_the_run(tiny_run, tmp_path):
    (tmp_path / "fatal.py").write_text("import os\ndef reward(*_): os._exit(1)")
    settings = {"init_from": str(tiny_run), "rewards.fatal.function": f"{tmp_path}/fatal.py:reward"}
    with pytest.raises(InputError, match="died 3 times on the same documents"):
        watch(tiny_config("hysum", settings | {"resources.env_runners": 1}), tmp_path / "run")


@pytest.mark.parametrize("learners", [1, 2])
def test_a_killed_learner_resumes_from_the_last_checkpoint(tiny_run, tmp_path, capsys, learners):
    settings = {"init_from": str(tiny_run), "rl": {"optimizer": "sgd", "learning_rate": 0.1, "validations": 3}}
    unbroken = watch(tiny_config("hysum", settings), tmp_path / "unbroken")

    def kill_a_learner(watched, _, update):
        if update == 1:
            kill(watched.algorithm.on_learners(lambda _: os.getpid())[-1])

    broken = watch(tiny_config("hysum", settings | {"resources.learners": learners}), tmp_path / "run", kill_a_learner)
    said = capsys.readouterr().err
    assert "A learner was lost" in said
    assert "Resuming rl after update 1." in said
    assert abs(unbroken.movement("rl")).max() > 1e-3
    assert broken.movement("rl") == pytest.approx(unbroken.movement("rl"), abs=2e-6)


def test_a_learners_error_stops_the_other_too_and_the_run_resumes(tiny_run, tmp_path, capsys):
    settings = {"init_from": str(tiny_run), "rl": {"optimizer": "sgd", "learning_rate": 0.1, "validations": 3}}
    unbroken = watch(tiny_config("hysum", settings), tmp_path / "unbroken")

    def run_out_of_memory(**_):
        raise MemoryError("no room for this batch")

    def spoil(learner):
        if learner.rank == 1:  # The other is left waiting for its gradients, for half an hour.
            learner.compute_loss_for_module = run_out_of_memory

    def spoil_a_learner(watched, _, update):
        if update == 1:
            watched.algorithm.on_learners(spoil)

    with pytest.raises(MemoryError, match="no room for this batch"):
        watch(tiny_config("hysum", settings | {"resources.learners": 2}), tmp_path / "run", spoil_a_learner)
    resumed = watch(tiny_config("hysum", settings), tmp_path / "run")
    said = capsys.readouterr().err
    assert "Resuming rl after update 1." in said and "A learner was lost" not in said
    for name, expected in unbroken.last["rl"].items():
        assert resumed.last["rl"][name] == pytest.approx(expected, abs=2e-6)


def test_a_planner_trains_the_same_on_a_runner_and_on_two_learners(embedded_ray, tmp_path):
    settings = COMPARABLE | {"rl.overlap": False}
    alone = watch(tiny_config("hysum", settings), tmp_path / "alone")
    for name, resources in {"runner": {"env_runners": 1}, "learners": {"learners": 2}}.items():
        spread = watch(tiny_config("hysum", settings | {"resources": resources}), tmp_path / name)
        for stage in ("manager", "rl"):
            assert spread.movement(stage) == pytest.approx(alone.movement(stage), abs=1e-5), (name, stage)


def test_rows_that_are_lost_on_their_way_to_one_learner_are_made_again(tiny_run, tmp_path, monkeypatch, capsys):
    settings = {"init_from": str(tiny_run), "rl": {"optimizer": "sgd", "learning_rate": 0.1}}
    unbroken = watch(tiny_config("hysum", settings), tmp_path / "unbroken")

    @ray.remote(num_cpus=0)
    class Holder:
        def store(self, rows):
            return [ray.put(rows)]

    holders = [Holder.remote()]

    def deal_with_a_loss(batches, learners):
        shares = deal(batches, learners)
        if holders:
            [shares[1].parts[0]] = ray.get(holders[0].store.remote(batches[0].rows))
            ray.kill(holders.pop())
            wait_until(lambda: is_lost(shares[1].parts[0]))
        return shares

    monkeypatch.setattr(algorithm, "deal", deal_with_a_loss)
    broken = watch(tiny_config("hysum", settings | {"resources.learners": 2}), tmp_path / "run")
    assert capsys.readouterr().err.count("A rollout worker was lost") == 1
    assert broken.movement("rl") == pytest.approx(unbroken.movement("rl"), abs=2e-6)


def is_lost(reference):
    try:
        ray.get(reference)
    except ray.exceptions.ObjectLostError:
        return True
    return False


def test_ctrl_c_leaves_a_resumable_run_and_no_process(stalling, tmp_path):
    config, out = tiny_config("hysum", stalling), tmp_path / "run"
    words = ["train", settings_file(tmp_path, config), "--out", out, "resources.env_runners=1"]
    with stalled_command(tmp_path, *words) as process:
        second = run("-m", "rl_summ", *words)
        assert second.returncode == 2
        assert second.stderr.splitlines()[-1].startswith("error: Another process is writing")
        said_before = (tmp_path / "stderr").read_text()
        os.killpg(process.pid, signal.SIGINT)  # As a terminal does.

    assert process.returncode == 130
    said = (tmp_path / "stderr").read_text().removeprefix(said_before)
    assert said.strip() == "Interrupted. Run the same command again to resume from the last checkpoint."
    assert len(list((out / "checkpoints").iterdir())) == 1
    assert watch(config, out).digests() == watch(config, tmp_path / "unbroken").digests()


def test_a_search_on_s3_resumes_after_a_kill(stalling, tmp_path):
    base = settings_file(tmp_path, tiny_config("hysum", stalling))
    (tmp_path / "search.yaml").write_text(f"base: {base}\ntrials: 2\nsearch: {{discount: {{uniform: [0.5, 1]}}}}")
    with s3_bucket() as s3:
        words = ["tune", tmp_path / "search.yaml", "--out", s3("search")]
        with stalled_command(tmp_path, *words, "resources.env_runners=1") as process:
            kill(process.pid)
        [started] = read_search(Folder.at(s3("search")))["unfinished"]

        resumed = run("-m", "rl_summ", *words, env=joining_this_ray() | {"HOME": str(tmp_path)})
        assert resumed.returncode == 0, resumed.stderr
        first, second = read_search(Folder.at(s3("search")))["trials"]
        assert first["settings"] == started["settings"] != second["settings"]
        assert "trial-001 rl update 0" not in resumed.stderr
        assert "trial-002 rl update 0" in resumed.stderr
        assert Summarizer.load(s3("search")).summarize("The council met on Monday and agreed to a cut.").sentences
    assert not (tmp_path / "ray_results").exists()
