"""Which actions are allowed, on sentences of which only the lengths and flaws are given."""

import numpy as np
import pytest

from rl_summ.data.request import NO_LIMIT
from rl_summ.envs.rules import PartialSummaries

STOP = "stop"


def limits_of(words, **given):
    """Of one document whose sentences can only be copied."""
    size = len(words)
    limits = {
        **dict.fromkeys(["asked_words", "asked_sentences"], 0),
        **dict.fromkeys(["max_words", "max_tokens", "max_sentences"], NO_LIMIT),
        **dict.fromkeys(["continues", "fills", "in_order"], False),
        **dict.fromkeys(["is_unfit", "leans", "is_relevant", "said"], [False] * size),
        **dict.fromkeys(["tokens", "wording"], [0] * size),
        "holds": np.eye(size, dtype=bool),
        "words": words,
        **given,
    }
    limits |= {name: np.repeat(limits[name], 2) for name in ("words", "tokens", "wording", "is_unfit", "leans")}
    return {name: np.array([each]) for name, each in (limits | {"exists": [True, False] * size}).items()}


def allowed(words, picks, **given):
    summaries = PartialSummaries(limits_of(words, **given), 1)
    for sentence in picks:
        summaries.add(np.array([[1 + 2 * sentence]]))
    return [(action - 1) // 2 if action else STOP for action in np.flatnonzero(summaries.allowed()[0, 0])]


REPEATS = {"holds": [[True, True, False], [False, True, False], [False, False, True]]}


@pytest.mark.parametrize(
    "words, picks, given, expected",
    [
        ([9, 9, 9], [], {}, [0, 1, 2]),
        ([9, 9, 9], [1], {}, [STOP, 0, 2]),
        ([9, 9, 9], [1], {"in_order": True}, [STOP, 2]),
        ([9, 9, 9], [1], {"max_sentences": 1}, [STOP]),
        ([9, 9, 9], [1], {"asked_sentences": 2}, [0, 2]),
        # 50 words may be 43 to 57.
        ([42, 15, 16], [0], {"asked_words": 50}, [1]),
        ([43, 14, 15], [0], {"asked_words": 50}, [STOP, 1]),
        ([40, 20, 21], [0], {"asked_words": 50}, [1]),  # 60 is no further off than 40, and 61 is.
        ([40, 21], [0], {"asked_words": 50}, [STOP]),
        ([179, 41, 42], [0], {"asked_words": 200}, [1]),  # 180 to 220.
        # A first sentence may pass a limit, and is then cut short.
        ([12, 8, 9], [0], {"max_words": 20}, [STOP, 1]),
        ([30, 8], [], {"max_words": 20}, [1]),
        ([30, 25], [], {"max_words": 20}, [0, 1]),
        ([30, 4], [], {"max_words": 20}, [0]),
        ([30, 8], [], {"max_words": 20, "leans": [False, True]}, [0]),
        ([30, 8], [], {"max_words": 20, "is_relevant": [True, False]}, [0]),
        ([30, 8], [], {"max_words": 20, "is_relevant": [True, True]}, [1]),
        ([30, 8], [], {"leans": [False, True]}, [0, 1]),
        ([30, 25], [], {"max_words": 20, "continues": True}, [STOP]),
        ([9, 9, 9], [0], {"tokens": [10, 5, 6], "max_tokens": 15}, [STOP, 1]),
        ([9, 9, 9], [0], {"is_unfit": [False, True, False]}, [STOP, 2]),
        ([9, 9], [], {"is_unfit": [True, True]}, [0, 1]),
        ([9, 9, 9], [0], REPEATS, [STOP, 2]),
        ([9, 9, 9], [0, 2], REPEATS | {"asked_words": 50}, [STOP]),
        ([9, 9, 9], [0, 2], REPEATS | {"asked_sentences": 3}, [1]),
        ([9, 9, 9], [0], REPEATS | {"asked_sentences": 3, "is_unfit": [False, False, True]}, [2]),
        ([9, 9], [], {"said": [True, False], "continues": True}, [1]),
        ([9, 9], [], {"said": [True, True], "continues": True}, [STOP]),
        ([9, 9, 9], [0], {"wording": [1, 1, 2]}, [STOP, 2]),
        ([9, 9, 9], [0], {"fills": True, "is_relevant": [True, True, False]}, [1, 2]),
        ([9, 9, 9], [0, 1], {"fills": True, "is_relevant": [True, True, False]}, [STOP, 2]),
    ],
)
def test_the_mask_worked_out_by_hand(words, picks, given, expected):
    assert allowed(words, picks, **given) == expected


def test_a_beams_summaries_carry_their_state_when_they_change_places():
    summaries = PartialSummaries(limits_of([5, 7, 9], **REPEATS), 2)
    summaries.add(np.array([[1, 5]]))
    before = summaries.allowed()
    summaries.reorder(np.array([[1, 0, 0]]))
    assert summaries.words.tolist() == [[9, 5, 5]] and summaries.picks[0, :, 1].tolist() == [5, 1, 1]
    np.testing.assert_array_equal(summaries.allowed(), before[:, [1, 0, 0]])
