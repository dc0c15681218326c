"""`rl-summ serve` itself, on Ray Serve."""

import re
from concurrent.futures import ThreadPoolExecutor

import made_files
import pytest
import requests
from commands import PATIENCE, actors_of, listening, started, until
from documents import SAMPLE
from watching import assert_quiet

from rl_summ import Summarizer
from rl_summ.cluster.ray_compat import psutil
from rl_summ.serving.http.api import REQUESTS_A_REPLICA

pytestmark = pytest.mark.slow

HEADERS = {"Authorization": "Bearer secret"}


@pytest.fixture(scope="module")
def service():
    with started("serve", "--port", 0, RL_SUMM_TOKEN="secret") as process:
        process.url = process.stdout.readline().strip()
        assert process.url.startswith("http://127.0.0.1:"), process.stderr.read()
        yield process


def post(service, **sent):
    return requests.post(f"{service.url}/summarize", headers=HEADERS, timeout=PATIENCE, **sent)


def figure(service, name):
    metrics = requests.get(f"{service.url}/metrics", headers=HEADERS).text
    return float(re.search(rf"^rl_summ_{name} (\S+)", metrics, re.MULTILINE)[1])


def test_it_listens_on_loopback_alone_and_wants_its_token(service):
    assert {"127.0.0.1"} <= listening(service) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert requests.post(f"{service.url}/summarize", json={"text": "It rained."}).status_code == 401
    assert requests.get(f"{service.url}/health").json() == {"status": "ok", "replicas": 1}
    assert all(requests.get(service.url + path).ok for path in ("/", "/page.js", "/docs", "/openapi.json"))


def test_requests_that_come_together_share_batches_and_get_their_own_summaries(service):
    asked = [{"text": row["article"], "max_sentences": 1 + at % 3} for at, row in enumerate(SAMPLE[:48])]
    with ThreadPoolExecutor(len(asked)) as clients:
        summaries = list(clients.map(lambda each: post(service, json=each).json()["summary"], asked))
    summarizer = Summarizer.load()
    assert summaries == [summarizer.summarize(**each).text for each in asked]
    assert figure(service, "batch_size_count") < figure(service, "batch_size_sum") == len(asked)


def test_large_bodies_pass_through_the_proxy(service):
    assert made_files.CAUSE in post(service, files={"file": ("a.pdf", made_files.pdf())}, data={"document": 1}).text
    assert post(service, json={"text": "\n\n".join([row["article"] for row in SAMPLE] * 2)}).json()["sentences"]
    assert post(service, data=bytes(33_000_000)).status_code == 413


def test_overload_gets_a_503_and_a_killed_replica_loses_no_request(service):
    [replica] = actors_of(service, ":Replica")
    replica.suspend()
    with ThreadPoolExecutor(REQUESTS_A_REPLICA) as clients:
        try:
            waiting = clients.map(lambda _: post(service, json={"text": "It rained."}), range(REQUESTS_A_REPLICA))
            until(lambda: figure(service, "requests_in_progress") == REQUESTS_A_REPLICA)
            assert post(service, json={"text": "It rained."}).status_code == 503
        finally:
            replica.kill()
        until(lambda: requests.get(f"{service.url}/health").status_code == 503)
    assert {response.json().get("summary") for response in waiting} == {"It rained."}
    assert requests.get(f"{service.url}/health").ok


def test_it_stops_quietly_when_told_to(service):
    family = psutil.Process(service.pid).children(recursive=True)
    service.terminate()
    printed, said = service.communicate(timeout=PATIENCE)
    assert (service.returncode, printed) == (0, ""), said
    assert_quiet(said)
    assert not [each for each in psutil.wait_procs(family, 60)[1] if each.status() != psutil.STATUS_ZOMBIE]
