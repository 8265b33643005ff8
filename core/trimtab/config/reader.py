"""Reads an experiment, and words what is wrong with it."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from trimtab.config.experiment import Experiment
from trimtab.config.source import Source
from trimtab.errors import ConfigError
from trimtab.files import StrPath, is_path

LARGEST_CONFIG = 1_000_000  # bytes
DEEPEST = 16  # tables and lists within one another
# tomllib's time grows with the square of a key's parts, so such a key is refused unread.
LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){64}""")
TOO_DEEP = f"nests tables or lists more than {DEEPEST} deep, which is the limit. Flatten it."
Model = TypeVar("Model", bound=BaseModel)


def read_experiment(config: StrPath | Mapping[str, Any] | Experiment) -> Experiment:
    if isinstance(config, Experiment):
        return config
    if not is_path(config):
        return validate(Experiment, config)
    path = Path(config)
    if not path.is_file():
        raise ConfigError(f"There is no config file {path}.")
    if path.stat().st_size > LARGEST_CONFIG:
        raise ConfigError(f"{path} is over 1 MB, too large for a config. Is it a data file?")
    try:
        source = Source(path, path.read_text(encoding="utf-8-sig"))
        if LONG_KEY.search(source.text):
            raise RecursionError
        document = tomllib.loads(source.text)
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text, as TOML must be: {error}.") from None
    except RecursionError:
        raise ConfigError(f"{path} {TOO_DEEP}") from None
    except ValueError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}.") from None
    return validate(Experiment, {"name": path.stem, **document}, source).read_from(source)


def validate(model: type[Model], document: Any, source: Source | None = None) -> Model:
    if _is_too_deep(document):
        raise ConfigError(f"{(source and source.path) or 'The experiment'} {TOO_DEEP}")
    try:
        return model.model_validate(document)
    except ValidationError as error:
        problems = (_explain(each, source or Source()) for each in error.errors()[:5])
        raise ConfigError("\n".join(problems)) from None


def _is_too_deep(value: Any, depth: int = 0) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return depth > DEEPEST or any(_is_too_deep(part, depth + 1) for part in parts)


def _explain(error: ErrorDetails, source: Source) -> str:
    location, message = error["loc"], error["msg"]
    if error["type"] == "unknown_key":
        location = (*location, error["ctx"]["key"])
    elif error["type"] == "missing":
        message = f"The key {location[-1]!r} is required."
    elif error["type"] != "one_rule":
        wanted = re.sub(r"dictionary( or instance of \w+)?", "table", message)
        message = f"{wanted}; got {error['input']!r:.80}."
    return f"{source.place(*location)}: {message}"
