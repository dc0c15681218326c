"""`train adapt`, and the penalty for leaving the starting policy."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import TINY, tiny_config
from documents import SAMPLE, asking, mixed_lengths, prepared, random_networks, rules_of, sampled, settings
from watching import watch

from rl_summ import InputError, Summarizer
from rl_summ.cli.evaluate import evaluate
from rl_summ.cli.report import report
from rl_summ.config.loading import load_config
from rl_summ.io.storage import Folder
from rl_summ.policies.stored import load_model
from rl_summ.rewards.terms import summary_terms
from rl_summ.store.stage_keys import stage_keys
from rl_summ.training.objectives.a2c import A2C
from rl_summ.training.pipeline import train
from rl_summ.training.pseudo_references import with_pseudo_references
from rl_summ.training.starting_policy import StartingPolicy

SHORT = {
    "resources": TINY["resources"],
    "manager_pretraining": {"epochs": 3, "min_updates": 0, "batch_size": 8},
    "rl": {"epochs": 0.3, "min_updates": 0, "batch_size": 8},
}


@pytest.fixture
def documents(save):
    return save("documents.jsonl", "\n".join(json.dumps({"text": row["article"]}) for row in SAMPLE))


def test_adapting_the_shipped_model_needs_only_documents(embedded_ray, documents, tmp_path, capsys):
    own = {"data.source": documents, "target_words": 20, "rewards.length.weight": 1, "rl.keep": "last"}
    log = train(load_config("adapt", SHORT | own), Folder.at(run := tmp_path / "run"))
    assert {record["stage"] for record in log} == {"manager", "rl"}
    assert not [name for name in log[-1] if "rouge" in name]
    rewards = {f"reward/{name}" for name in ("coverage", "redundancy", "length", "total")}
    assert rewards | {f"validation/{name}" for name in rewards} <= log[-1].keys()

    shipped, adapted = load_model(None).weights(), load_model(str(run)).weights()
    assert {name.split(".")[0] for name in shipped if not np.array_equal(shipped[name], adapted[name])} == {"manager"}
    written = (Summarizer.load(model).summarize_many(row["article"] for row in SAMPLE) for model in (None, run))
    before, after = (np.mean([abs(len(each.text.split()) - 20) for each in own]) for own in written)
    assert after < 0.7 * before

    capsys.readouterr()
    evaluate(documents, model=[str(run)], reward=["length"], as_json=True)
    scores = json.loads(capsys.readouterr().out)["systems"][str(run)]
    assert scores["reward/length"] == pytest.approx(log[-1]["validation/reward/length"], abs=0.05)
    (run / "metrics.jsonl").write_text("")  # Each chart takes time.
    report(str(run))
    page = (run / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Chart of coverage", "against lead-3", "aiming at 20 words"))
    assert "ROUGE-1" not in page and "Reference" not in page


def test_training_that_needs_summaries_says_what_to_do(embedded_ray, documents, tmp_path):
    with pytest.raises(InputError, match="has no summary column.*rl-summ train adapt"):
        train(tiny_config("hysum", {"data.source": documents}), Folder.at(tmp_path / "a"))
    with pytest.raises(InputError, match="Pretraining the worker needs summaries"):
        own = {"data.source": documents, "worker.kind": "pointer_generator"}
        train(load_config("adapt", own), Folder.at(tmp_path / "b"))
    with pytest.raises(InputError, match="coherence alone cannot"):
        own = {f"rewards.{name}.weight": 0 for name in ("coverage", "redundancy", "length")}
        own["coherence.kind"] = "arc2"
        train(load_config("adapt", own | {"data.source": documents, "coherence_weight": 1}), Folder.at(tmp_path / "c"))


def test_a_pseudo_reference_is_what_the_rewards_like_best(save):
    code = "def pumps(summary, *_): return summary.count('pump') - 0.6 * len(summary.split('\\n'))"
    config = settings({"rewards.pumps.function": save("own.py", code) + ":pumps", "rewards.length.weight": 0})
    rules = rules_of(config, summary_terms=summary_terms(config.rewards))
    texts = ["It rained. A pump broke. Nobody came. The pump beat the pump.", "It rained.", "A pump broke. " * 6]
    examples = [prepared(text, "") for text in texts]
    some, lone, capped = with_pseudo_references(examples, rules, "pumps")
    assert (some.summary, sorted(some.path)) == ("A pump broke.\nThe pump beat the pump.", [1, 3])
    assert lone.summary == "It rained." and capped.summary.count("pump") == config.manager.max_picks
    assert not any(example.summary for example in examples)


def test_rows_that_share_a_text_get_their_own_pseudo_references(save):
    code = "def kept(summary, document, reference, word, query): return (word or query) in summary"
    config = settings({"rewards.kept.function": save("own.py", code) + ":kept"})
    rules = rules_of(config, summary_terms=summary_terms(config.rewards))
    shared = prepared("It rained. A pump broke. Nobody came.", "")
    rows = [replace(shared, columns={"word": word}) for word in ("pump", "Nobody")]
    rows += [*asking([shared], query="rained"), *asking([shared], query="pump")]
    for _ in ("searched", "remembered"):
        found = [each.summary for each in with_pseudo_references(rows, rules, "kept")]
        assert found == ["A pump broke.", "Nobody came.", "It rained.", "A pump broke."]


def test_other_rewards_make_another_pretraining_only_without_summaries():
    def count_keys(preset):
        changes = ({}, {"target_words": 9}, {"rewards.length.weight": 3}, {"rl.kl_weight": 1})
        return len({stage_keys(load_config(preset, each), "origin", {})["manager"] for each in changes})

    assert (count_keys("adapt"), count_keys("hysum")) == (3, 1)


def test_the_penalty_is_measured_from_before_rl_also_after_a_resume(tiny_run, tmp_path):
    own = {"init_from": str(tiny_run), "rl": {"kl_weight": 1, "learning_rate": 0.05, "overlap": False}}
    config = tiny_config("hysum", own | {"rl.epochs": 0.4, "rl.validations": 4})

    def interrupt(_, stage, update):
        if update == 3:
            raise KeyboardInterrupt

    unbroken = watch(config, tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        watch(config, tmp_path / "resumed", interrupt)
    assert watch(config, tmp_path / "resumed").digests()["rl"] == unbroken.digests()["rl"]
    first, *later = (record["manager/kl_from_start"] for record in unbroken.log if "manager/kl_from_start" in record)
    assert abs(first) < 1e-4 < abs(later[-1])


def test_the_penalty_alone_leads_back_to_the_starting_policy():
    overrides = {"rewards.rouge.weight": 0, "rl": {"kl_weight": 1, "gate_entropy_weight": 0, "episodes": 16}}
    networks, examples = random_networks(overrides), mixed_lengths()[:2]
    manager, weights = networks.manager, networks.weights(networks.names_in(["manager"]))
    start = StartingPolicy("toy", lambda: weights)
    torch.manual_seed(0)
    with torch.no_grad():
        for tensor in manager.head.parameters():
            tensor += 0.3 * torch.randn_like(tensor)
    optimizer, distances = torch.optim.Adam(manager.head.parameters(), 0.02), []
    for seed in range(24):
        rows = sampled(networks, examples, seed).rows["manager"]
        batch = manager.tensors(rows | start.rows(manager, rows))
        terms = A2C(settings(overrides)).terms("manager", manager.replay(batch)._asdict(), batch)
        optimizer.zero_grad()
        terms["loss"].sum().backward()
        optimizer.step()
        distances.append(float(terms["kl_from_start"].sum()))
    assert np.mean(distances[-4:]) < np.mean(distances[:4]) / 2
