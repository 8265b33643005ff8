"""The core's defaults."""

import tomllib
from importlib import resources
from typing import Any

PRESET: dict[str, Any] = tomllib.loads(
    resources.files(__package__).joinpath("preset.toml").read_text(encoding="utf-8")
)
