"""Documents, rows and validations travel between processes without changing a result."""

import numpy as np
import pytest
import ray
from conftest import tiny_config
from hypothesis import given
from hypothesis import strategies as st
from watching import assert_same_log, watch

from rl_summ.data.batch import join, shrunk
from rl_summ.data.corpus import Split
from rl_summ.store.weights import Packed
from rl_summ.training import algorithm
from rl_summ.training.sample_batches import RunnerBatch, deal


def numbered(first, size, width):
    numbers = np.arange(first, first + size)
    return {"number": numbers, "count": np.full(size, 2.0), "wide": np.ones((size, width))}


@given(st.lists(st.integers(0, 5), min_size=1, max_size=6).filter(any), st.integers(1, 5))
def test_each_row_counts_once_however_the_batch_is_dealt(sizes, learners):
    starts = np.cumsum([0, *sizes])
    batches = [
        RunnerBatch.of({"worker": numbered(starts[place], size, place + 1)} if size else {}, {})
        for place, size in enumerate(sizes)
    ]
    batches = [share.batch()["worker"] for share in deal(batches, learners)]
    rows = [(row, batch) for batch in batches for row in np.flatnonzero(batch["weight"])]
    assert [batch["number"][row] for row, batch in rows] == list(range(sum(sizes)))
    assert [batch["wide"][row].sum() for row, batch in rows] == np.repeat(range(1, len(sizes) + 1), sizes).tolist()
    assert sum((batch["weight"] * batch["count"]).sum() for batch in batches) == pytest.approx(1)
    assert 1 <= min(map(len, batches)) >= max(map(len, batches)) - 1


@pytest.mark.parametrize(("dtype", "value"), [("i4", 40_000), ("i4", 70_000), ("i8", -1), ("f4", 0.5), ("?", True)])
def test_rows_that_were_shrunk_for_sending_are_restored_in_any_run(dtype, value):
    array = np.zeros((6, 100, 100), dtype)
    array[[1, 2, 5], [0, 50, 99], 99] = value
    sent, other = shrunk({"wide": array})["wide"], {"wide": np.ones((1, 2, 101), dtype)}
    assert sent.values.nbytes <= array.nbytes / 2
    for start, end in [(0, 6), (2, 4), (3, 5), (5, 6)]:
        np.testing.assert_array_equal(join([{"wide": sent[start:end]}])["wide"], array[start:end], strict=True)
        found, expected = (join([other, {"wide": each[start:end]}])["wide"] for each in (sent, array))
        np.testing.assert_array_equal(found, expected, strict=True)


def test_packed_weights_keep_their_names_shapes_and_types():
    weights = {
        "a": np.float32([[1, 2], [3, 4]]).T,
        "steps": np.array(7),
        "b": np.float32([5]),
        "none": np.zeros((0, 3)),
    }
    unpacked = Packed.of(weights).unpacked()
    assert list(unpacked) == list(weights)
    for name, array in weights.items():
        np.testing.assert_array_equal(unpacked[name], array, strict=True)


def test_a_learner_is_sent_only_the_batches_that_it_needs():
    batches = [RunnerBatch.of({"manager": numbered(0, 3, 1)}, {}) for _ in range(4)]
    assert [list(share.parts) for share in deal(batches, 2)] == [[0, 1], [2, 3]]


@pytest.mark.slow
def test_on_a_cluster_the_main_process_holds_no_documents_rows_or_new_weights(tiny_run, tmp_path, monkeypatch):
    settings = {"init_from": str(tiny_run), "rl": {"epochs": 0.6, "validations": 3, "overlap": True}}
    alone = watch(tiny_config("hysum", settings), tmp_path / "alone")
    learn, dealt, updates_at_save = algorithm.SummaryAlgorithm._learn, [], {}

    def watched_learn(self, step, tasks, batches):
        monkeypatch.setattr(Split, "rows", None)
        assert all(task.documents.answer for task in tasks)
        terms = learn(self, step, tasks, batches)
        dealt.extend([*(batch.rows for batch in batches), self._latest.weights])
        return terms

    def note_updates(watched, _, update):
        updates_at_save[update] = watched.algorithm.updates

    monkeypatch.setattr(algorithm, "is_embedded", lambda: False)
    monkeypatch.setattr(algorithm.SummaryAlgorithm, "_learn", watched_learn)
    apart = {"resources": {"env_runners": 1, "learners": 1}}
    spread = watch(tiny_config("hysum", settings | apart), tmp_path / "spread", note_updates)

    assert len(dealt) == 12 and all(isinstance(each, ray.ObjectRef) for each in dealt)
    assert updates_at_save == {0: 0, 2: 4, 4: 6, 6: 6}  # Training went on while the runner validated.
    assert spread.digests() == alone.digests()
    assert_same_log(spread.log, alone.log)
    assert (tmp_path / "spread/model/weights.safetensors").read_bytes() == (
        tmp_path / "alone/model/weights.safetensors"
    ).read_bytes()
