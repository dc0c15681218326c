"""To model format 2. The second release also added settings to runs and searches, but kept their number."""

from rl_summ.store.migrations.settings import Json, Model, filled

_SCHEDULE = {"tuned_batch_size": None}
_ADDED = {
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
"""At the values that do what the first release did."""


def settings(stored: Json) -> Json:
    return filled(stored, _ADDED)


def model(stored: Model) -> Model:
    return stored._replace(settings=settings(stored.settings))
