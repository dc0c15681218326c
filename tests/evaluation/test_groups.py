import pytest

from rl_summ import InputError
from rl_summ.evaluation.groups import group_figures, parse_groups
from rl_summ.evaluation.tables import _groups


def test_groups_are_named_listed_and_matched(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("seed=1", "seed=0", "other"):
        save(f"runs/{name}/config.json", "")
    both = ["runs/seed=0", "runs/seed=1"]
    assert parse_groups(["a=runs/seed*", ",".join(both)]) == {"a": both, ",".join(both): both}
    for word in ("a=runs/other", "a=runs/other,./runs/other", "a=nothing*", "a="):
        with pytest.raises(InputError, match="Give two or more"):
            parse_groups([word])
    with pytest.raises(InputError, match="Two groups"):
        parse_groups(["a=x,y", "a=y,z"])


def test_groups_rank_by_their_mean():
    scores = {"a": 10.0, "b": 40.0, "c": 28.0, "./oracle": 30.0}
    systems = {
        name: {"kind": "model", "rouge1": score, "words": 9.0, "coherence": None} for name, score in scores.items()
    }
    groups = group_figures({"lucky": ["a", "b"], "steady": ["c", "oracle"]}, systems | {"oracle": {"kind": "oracle"}})
    assert [row[:3] for row in _groups(groups).rows] == [
        ["steady", "2", "29.00 ± 1.41"],
        ["lucky", "2", "25.00 ± 21.21"],
    ]
