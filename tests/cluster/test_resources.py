"""What `place` and `trials_that_fit` make of a machine or a cluster. No Ray is started."""

from pathlib import Path

import pytest
import yaml

from rl_summ.cluster import placement
from rl_summ.cluster.connection import connected
from rl_summ.cluster.nodes import ClusterNodes
from rl_summ.cluster.placement import describe_hosts, place, trials_that_fit
from rl_summ.common.errors import InputError
from rl_summ.config.loading import load_config
from rl_summ.config.schema import Resources
from rl_summ.io.outputs import output_folder
from rl_summ.io.storage import Folder

HEAD = {"memory": 11 * 2**30}
ROLLOUT_NODE, LEARNER_NODE = {"CPU": 4, "rollout": 1}, {"CPU": 4, "GPU": 1, "learner": 1}


def machine(cpus, gpus=0):
    node = {"CPU": cpus, "GPU": gpus, "memory": 64 * 2**30}
    return ClusterNodes.of(node, [node], {})


def aws(*workers):
    cluster_file = yaml.safe_load((Path(__file__).parents[2] / "cluster.yaml").read_text())
    cluster_file["available_node_types"]["head"]["max_workers"] = 0  # As `ray up` fills it in.
    return ClusterNodes.of(HEAD, [HEAD, *workers], cluster_file)


def own_machines(*joined):
    cluster_file = {"provider": {"type": "local"}, "available_node_types": {"any": {"min_workers": 2}}}
    return ClusterNodes.of(HEAD, [HEAD, *joined], cluster_file)


@pytest.fixture
def given(monkeypatch):
    """Makes Ray seem to have these supplies in turn, and the last for good."""

    def use(*supplies, in_trial=False, free=None):
        later = iter(supplies)
        monkeypatch.setattr(placement, "current_nodes", lambda: next(later, supplies[-1]))
        monkeypatch.setattr(placement, "is_embedded", lambda: free is None)
        monkeypatch.setattr(placement, "_in_trial", lambda: in_trial)
        monkeypatch.setattr(placement, "_POLL_SECONDS", 0)
        monkeypatch.setattr(placement.ray, "available_resources", lambda: free)

    return use


@pytest.mark.parametrize(
    ("supply", "settings"),
    [
        (machine(1), {}),
        (machine(2), {"env_runners": 2}),
        (machine(2), {"env_runners": 0, "learners": 2}),
        (machine(2, gpus=1), {"env_runners": 2, "gpus_per_learner": 1}),
        (machine(4, gpus=1), {"learners": 2, "gpus_per_learner": 0.5}),
    ],
)
def test_what_fits_one_machine_runs_as_asked_and_in_silence(given, capsys, supply, settings):
    given(supply)
    resources = Resources(**settings)
    placement = place(resources)
    assert (placement.runner, placement.learner, placement.adjusted(resources)) == ({}, {}, resources)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("supply", "settings", "message"),
    [
        (machine(2), {"env_runners": 4}, "need 4 CPUs, but this machine has 2. Lower resources.env_runners"),
        (machine(2), {"learners": 2}, "need 1 CPU, but this machine has 2, of which the learners take 2"),
        (machine(2), {"learners": 3}, "need 3 CPUs, but this machine has 2. Lower resources.learners"),
        (machine(2), {"gpus_per_learner": 1}, "1 GPU, but this machine has 0. Set resources.gpus_per_learner=0"),
        (machine(2), {"learners": 1, "gpus_per_learner": 1}, "has 0. Lower resources.gpus_per_learner to 0"),
        (machine(8, 1), {"learners": 2, "gpus_per_learner": 1}, "need 2 GPUs, but this machine has 1"),
        (machine(8, 2), {"learners": 3, "gpus_per_learner": 0.6}, "need 1.8 GPUs in blocks of 0.6"),
        (aws(), {"env_runners": 65}, "need 65 CPUs, but the cluster can grow to 64 on rollout nodes"),
        (aws(), {"learners": 5, "gpus_per_learner": 1}, "need 5 GPUs, but the cluster can grow to 4 on learner nodes"),
        (aws(), {"cpus_per_learner": 8}, "need 8 CPUs in blocks of 8"),
        (own_machines(ROLLOUT_NODE, LEARNER_NODE), {"env_runners": 5}, "the cluster has 4 on rollout nodes"),
        (own_machines(ROLLOUT_NODE, ROLLOUT_NODE), {}, "the cluster has 0 on learner nodes"),
    ],
)
def test_a_shortage_names_need_supply_and_setting(given, supply, settings, message):
    given(supply)
    with pytest.raises(InputError) as refusal:
        place(Resources(**settings))
    assert message in str(refusal.value)


def test_copies_multiply_the_need(given):
    given(machine(2))
    with pytest.raises(InputError, match="in 3 trials at once need 3 CPUs"):
        place(Resources(), copies=3)


def test_an_empty_autoscaling_cluster_says_that_it_waits_and_keeps_work_off_the_head(given, capsys):
    given(aws())
    resources = Resources(env_runners=0, learners=0)
    placement = place(resources)
    assert (list(placement.runner), list(placement.learner)) == (["rollout"], ["learner"])
    assert placement.adjusted(resources) == Resources(env_runners=1, learners=1)
    said = capsys.readouterr().err
    assert "Waiting for the autoscaler" in said and "The head neither samples nor learns" in said
    assert "stay idle unless you set resources.gpus_per_learner=1" in said


@pytest.mark.parametrize(("free", "waits"), [({"CPU": 8, "GPU": 1}, False), ({"CPU": 6}, True)])
def test_waiting_for_another_job_is_said(given, capsys, free, waits):
    given(aws(ROLLOUT_NODE, LEARNER_NODE), free=free)
    place(Resources(learners=1, gpus_per_learner=1))
    assert ("Waiting" in capsys.readouterr().err) == waits


def test_own_machines_are_awaited_before_they_are_judged(given, capsys):
    given(own_machines(), own_machines(), own_machines(ROLLOUT_NODE), own_machines(ROLLOUT_NODE, LEARNER_NODE))
    assert list(place(Resources()).learner) == ["learner"]
    assert capsys.readouterr().err.count("machines to join") == 2


def test_a_machine_that_is_down_holds_up_no_run_that_fits_without_it(given):
    given(own_machines(ROLLOUT_NODE | LEARNER_NODE))
    assert place(Resources()).runner


def test_a_trial_reaches_the_gpu_through_a_learner_actor(given):
    given(machine(4, gpus=1), in_trial=True)
    resources = Resources(gpus_per_learner=0.5)
    assert place(resources).adjusted(resources).learners == 1


@pytest.mark.parametrize(
    ("supply", "settings", "trials"),
    [
        (machine(2), {}, 1),
        (machine(2), {"env_runners": 0}, 2),
        (machine(2), {"env_runners": 9}, 1),
        (machine(16), {"env_runners": 2, "cpus_per_learner": 2}, 4),
        (machine(16, gpus=1), {"gpus_per_learner": 0.25}, 4),
        (aws(), {"env_runners": 16, "gpus_per_learner": 1}, 4),
        (aws(), {"env_runners": 32, "gpus_per_learner": 1}, 2),
        (aws(), {"gpus_per_learner": 0.25}, 11),  # The head's memory.
    ],
)
def test_trials_that_fit(given, supply, settings, trials):
    given(supply)
    assert trials_that_fit(Resources(**settings)) == trials


def test_hosts_are_told_in_one_line():
    assert describe_hosts(["b", "a", "b"], []) == "Runners: 1 on a, 2 on b. Learners: the main process."


def test_a_run_folder_in_a_jobs_working_directory_is_refused(tmp_path):
    folder = Folder.at(tmp_path / "runtime_resources/working_dir_files/_ray_pkg_1/runs/news")
    with pytest.raises(InputError, match="temporary working directory"), output_folder(folder, None):
        pass


def test_the_dashboards_address_is_not_a_cluster_to_join(monkeypatch):
    monkeypatch.setattr(placement.ray, "is_initialized", lambda: False)
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:8265")
    with pytest.raises(InputError, match="ray job submit"), connected():
        pass


def test_the_cluster_preset_fits_the_aws_cluster(given):
    given(aws())
    resources = load_config("hysum-cluster").resources
    assert place(resources).adjusted(resources) == resources
