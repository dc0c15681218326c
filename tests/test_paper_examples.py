"""The short runs may change how the papers' networks are trained, but not what they are."""

from pathlib import Path

import pytest

from rl_summ.config.loading import load_config

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("paper", ["hysum", "rnes"])
def test_a_short_run_keeps_the_papers_networks_and_has_no_idle_setting(paper):
    short = load_config(str(EXAMPLES / f"{paper}_paper_short.yaml"), warn=pytest.fail)
    full = load_config(f"{paper}-paper", {"manager.share_odds": short.manager.share_odds})
    for section in ("word_vectors", "manager", "worker", "decoding"):
        assert getattr(short, section) == getattr(full, section)
    assert short.data.vocabulary_size == full.data.vocabulary_size
