"""Settings that earlier releases had, by the beginnings of their keys, and why they went."""

REMOVED = {
    ("fluency.", "fluency_training.", "worker.min_fluency"): "safe cuts need no fluency model",
    ("worker.cut_rules_version",): "only safe cuts are made",
    ("data.tokenizer_version", "data.features_version"): "the model's format number covers them",
}


def why_removed(key: str) -> str | None:
    return next((why for keys, why in REMOVED.items() if f"{key}.".startswith(keys)), None)
