"""The README's commands, from `ray up` to `ray down`, on three hosts that share no folder.

The tests share one cluster, and the last takes it down.
"""

import json
import re
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest
from laptop import CHECKOUT, HOSTS, laptop_and_hosts, obstacle

from rl_summ import Summarizer

pytestmark = pytest.mark.cluster

FILE = "cluster-own-machines.yaml"
DASHBOARD = "http://127.0.0.1:8265"
SUBMIT = f"ray job submit --address {DASHBOARD} --working-dir . --"
TEXT = "The council met on Monday. It voted to repair the old bridge. Work starts in May and will take a year."
# No `resources` setting: the defaults must keep work off the head.
TINY = [
    "word_vectors.size=16",
    "manager.hidden_size=8",
    "worker.hidden_size=8",
    *(
        f"{stage}.{setting}"
        for stage in ("manager_pretraining", "rl")
        for setting in ("epochs=0.3", "min_updates=0", "batch_size=8", "validations=1")
    ),
]


def bring_up(laptop, type_line):
    laptop.run(f"sed -i -e 's/ssh_user: ubuntu/ssh_user: root/' -e 's/ray==[0-9.]*/ray=={version('ray')}/' {FILE}")
    laptop.run(f"ray up --yes {FILE}")
    [tunnel] = re.findall(r"^ray dashboard .*", (CHECKOUT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    type_line(tunnel.replace("cluster.yaml", FILE))
    shown = type_line('until (: </dev/tcp/127.0.0.1/8265) 2>/dev/null || [ -z "$(jobs -r)" ]; do sleep 1; done; jobs')
    assert "Running" in shown, shown


@pytest.fixture(scope="module")
def laptop():
    if reason := obstacle():
        pytest.skip(f"make test-cluster {reason}")
    with laptop_and_hosts() as machine, machine.terminal() as type_line:
        bring_up(machine, type_line)
        yield machine


def listed(laptop, kind):
    """Ray's own record of all nodes, actors or tasks."""
    return json.loads(
        laptop.run(f"ray list {kind} --address {DASHBOARD} --format json --limit 9999 2>/dev/null").stdout
    )


def hosts_by_name(laptop):
    """Where each class of actor and each task has run."""
    names = {address: name for name, address in HOSTS.items()}
    hosts = {node["node_id"]: names[node["node_ip"]] for node in listed(laptop, "nodes")}
    found = {}
    for entry in listed(laptop, "actors") + listed(laptop, "tasks"):
        found.setdefault(entry.get("class_name") or entry["name"], []).append(hosts.get(entry["node_id"]))
    return found


def fetch_and_summarize(laptop, run):
    laptop.run(f"mkdir -p runs && ray rsync-down {FILE} '~/runs/{run}/' runs/{run}")
    output = laptop.run(f"echo {shlex.quote(TEXT)} | python -m rl_summ summarize --json --model runs/{run}/model -")
    return json.loads(output.stdout)


def test_a_training_keeps_to_the_roles_and_its_model_works_on_the_laptop(laptop):
    # Submitted at once, so it has to wait for the workers to join.
    log = laptop.run(f"{SUBMIT} rl-summ train demo --out '~/runs/tiny' {' '.join(TINY)}").stdout
    assert "The head neither samples nor learns" in log
    assert "Runners: 1 on rollout-1. Learners: 1 on learner-1." in log
    assert fetch_and_summarize(laptop, "tiny")["sentences"]

    laptop.on("head", "test -d .cache/rl-summ/corpora")
    for worker in ("rollout-1", "learner-1"):
        laptop.on(worker, "test ! -e runs -a ! -e .cache/rl-summ/corpora")


def test_a_search_keeps_to_the_roles_and_its_model_works_on_the_laptop(laptop):
    search = "rl-summ tune tune_configs/marker_lambda.yaml --out '~/runs/search' trials=2"
    assert "Best settings" in laptop.run(f"{SUBMIT} {search} {' '.join(TINY)}").stdout
    assert fetch_and_summarize(laptop, "search")["sentences"]
    assert len(laptop.run("ls -d runs/search/trials/*/model").stdout.split()) == 2

    hosts = hosts_by_name(laptop)
    assert set(hosts["LockstepRunner"]) == set(hosts["_apply"]) == {"rollout-1"}
    (learners,) = (found for name, found in hosts.items() if name.endswith("WrappedExecutable"))
    assert set(learners) == {"learner-1"}
    assert len(learners) >= 2


def test_a_run_folder_that_ray_would_delete_is_refused(laptop):
    job = laptop.run(f"{SUBMIT} rl-summ train demo --out runs/lost", check=False)
    assert job.returncode
    assert "temporary working directory" in job.stdout


def test_the_dashboard_needs_the_tunnel_and_the_token(laptop):
    assert laptop.run(f": </dev/tcp/{HOSTS['head']}/8265", check=False).returncode
    request = f"import urllib.request; urllib.request.urlopen('{DASHBOARD}/api/jobs/')"
    assert "HTTP Error 401" in laptop.run(f'python -c "{request}"', check=False).stdout


def test_the_docs_commands_deploy_the_service(laptop):
    page = (CHECKOUT / "docs/serving.md").read_text(encoding="utf-8")
    [deploy, tunnel] = re.findall(r"^(?:serve deploy|ray dashboard) .*", page, re.MULTILINE)
    laptop.run("sed -i -E 's/# (runtime_env|  env_vars)/\\1/' examples/serve.yaml")
    laptop.run(deploy)
    curl = "curl --silent --show-error --fail http://127.0.0.1:8000"
    ask = f"{curl}/summarize --data {shlex.quote(json.dumps({'text': TEXT, 'sentences': 2}))}"
    with laptop.terminal() as type_line:
        type_line(tunnel.replace("cluster.yaml", FILE))
        laptop.run(f"until {curl}/health | grep '\"replicas\":2'; do sleep 2; done")
        assert "401" in laptop.run(ask, check=False).stdout
        answer = json.loads(laptop.run(f"{ask} --oauth2-bearer a-long-random-secret").stdout)
    assert answer["summary"] == Summarizer.load().summarize(TEXT, sentences=2).text
    assert laptop.run(f": </dev/tcp/{HOSTS['head']}/8000", check=False).returncode
    [replicas] = (found for name, found in hosts_by_name(laptop).items() if name.endswith(":Replica"))
    assert len(replicas) == 2 and "head" not in replicas
    laptop.run(f"serve shutdown --yes --address {DASHBOARD}")


def test_a_batch_job_spans_the_hosts_and_outlives_one(laptop):
    count = 10_000
    laptop.run(f"{{ echo id,text; seq {count} | sed 's/.*/&,It rained for & days./'; }} >rain.csv")
    command = f"{SUBMIT} rl-summ batch rain.csv --out '~/summaries' --workers 3"
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(laptop.run, command)
        a_worker = 'pgrep -f "^ray::.*_Summarize"'
        for host, sign in [("rollout-1", a_worker), ("learner-1", a_worker), ("head", "ls summaries/*.parquet")]:
            while laptop.on(host, sign, check=False).returncode:
                assert not job.done(), job.result().stdout
                time.sleep(1)
        laptop.run("ip link set rollout-1 down")
        try:
            laptop.on("head", "test ! -e summaries/_SUCCESS")
            assert f"Finished {count:,} document(s)." in job.result().stdout
        finally:
            laptop.run("ip link set rollout-1 up")
    laptop.run(f"ray rsync-down {FILE} '~/summaries/' summaries")
    read = "import json, pyarrow.parquet as pq; print(json.dumps(pq.read_table('summaries').to_pydict()))"
    table = json.loads(laptop.run(f'python -c "{read}"').stdout)
    assert table["id"] == [str(row + 1) for row in range(count)]
    assert table["summary"] == [f"It rained for {id} days." for id in table["id"]]
    laptop.on("learner-1", "test ! -e summaries")


def test_ray_down_stops_the_head(laptop):
    laptop.run(f"ray down --yes {FILE}")
    assert laptop.run(f": </dev/tcp/{HOSTS['head']}/6379", check=False).returncode
