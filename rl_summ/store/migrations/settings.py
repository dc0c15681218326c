"""Each release's new settings, at the values that do what the release before it did. So defaults are free to change."""

from collections.abc import Mapping
from typing import Any

from rl_summ.config.removed import why_removed
from rl_summ.store.migrations import Json
from rl_summ.store.migrations.one_manager import ADVISED_TAGGER, is_advised

_SCHEDULE = {"tuned_batch_size": None}
_RELEASE_2 = {
    "pretrain": True,
    "target_words": 60,
    "data": {"summaries": True, "teacher": None, "teacher_options": {}, "format": None, "encoding": None},
    "manager": {"kind": "pointer", "shortlist": 12, "token_features": True, "sees_draft": False, "share_odds": False},
    "worker": {"house_style": False, "min_confidence": 0, "omit_refused": False, "may_copy": True},
    "coherence": {"recipe": "paper"},
    "coherence_training": _SCHEDULE,
    "manager_pretraining": _SCHEDULE,
    "worker_pretraining": _SCHEDULE,
    "rl": {
        **_SCHEDULE,
        **{"algorithm": "a2c", "ppo_passes": 4, "ppo_clip": 0.2, "seed": 0, "critic_weight": 1, "kl_weight": 0},
        **{"centre_worker_reward": False, "centre_coherence": False, "length_share": 0, "query_share": 0},
        **{"gate_learning_rate": 0.01, "gate_entropy_weight": 0.005},
    },
    "decoding": {"policy_weight": None, "stop_rule": "best_pick", "rewrite_bias": 0},
}
_RELEASE_3 = {
    "data": {"vocabulary_min_documents": 2, "query_column": None},
    "word_vectors": {"source": "corpus"},
    "worker": {"min_verified": 0.35, "verifier_weight": 0, "lora_rank": 0},
    "coherence": {"kind": "arc2"},
    "rl": {"encoder_rate_share": 1},
    "decoding": {"forecast_weight": 1, "need_weight": 0.01},  # It stands in for a rule against opening pronouns.
}


def of_release_2(settings: Json) -> Json:
    return _filled(settings, _RELEASE_2)


def of_release_3(settings: Json) -> Json:
    result = _filled(_without_removed(of_release_2(settings)), _RELEASE_3)
    if is_advised(result):
        result["worker"] |= ADVISED_TAGGER
    return result


def _filled(settings: Mapping[str, Any], added: Mapping[str, Any]) -> Json:
    result = {**added, **settings}
    return result | {name: _filled(result[name], inner) for name, inner in added.items() if isinstance(inner, dict)}


def _without_removed(section: Mapping[str, Any], prefix: str = "") -> Json:
    return {
        name: _without_removed(value, f"{prefix}{name}.") if isinstance(value, dict) else value
        for name, value in section.items()
        if not why_removed(prefix + name)
    }
