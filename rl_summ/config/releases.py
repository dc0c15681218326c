"""What the first release knew. Stage keys and stored runs are read against it, so its file never changes."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel


@cache
def first_release() -> dict[str, dict[str, Any]]:
    """Its settings' `defaults` and its `presets`, by dotted keys."""
    return json.loads(Path(__file__).with_name("release_1.json").read_bytes())  # type: ignore[no-any-return]


def as_released(section: BaseModel, prefix: str = "") -> dict[str, Any]:
    """Nested settings to hash. One that came after the first release is left out while it is at its default."""
    settings = {}
    for name, value in section.model_dump().items():
        key, field = f"{prefix}{name}", type(section).model_fields[name]
        if isinstance(field.default, BaseModel):
            if inner := as_released(getattr(section, name), f"{key}."):
                settings[name] = inner
        elif key in first_release()["defaults"] or value != field.default:
            settings[name] = value
    return settings
