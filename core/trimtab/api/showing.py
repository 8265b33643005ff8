"""One component in full: what it declares, and its parameters."""

import inspect
import re
import typing
from contextlib import suppress
from types import UnionType
from typing import Annotated, Any, Literal

from trimtab.api.catalogues import declared
from trimtab.errors import ConfigError
from trimtab.plugin.binding import bind
from trimtab.plugin.contracts import METHODS
from trimtab.plugin.discovery import Offer
from trimtab.plugin.parameters import REQUIRED, Parameter, Signature
from trimtab.plugin.registry import Registry, load_factory
from trimtab.report.document import Block, Notes, Report, Section, Table
from trimtab.runner.making import make_step

BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def component_report(registry: Registry, name: str) -> Report:
    """Every component of that name."""
    offers = registry.matching(None, name)
    if not offers:
        registry.find(None, name)  # says what there is instead
    return Report("", [], [_section(registry, offer) for offer in offers])


def _section(registry: Registry, offer: Offer) -> Section:
    component = offer.component
    facts = declared(offer)
    factory = load_factory(component.factory)
    path = component.factory
    facts["factory"] = path if isinstance(path, str) else getattr(path, "__qualname__", repr(path))
    if offer.kind in METHODS:
        with suppress(ConfigError):  # it may lack a required parameter
            step = make_step(bind(registry, offer.kind, offer.full_name, component.example))
            facts["accepts"] = ", ".join(sorted(step.accepts)) or "complete numbers only"
            facts["gives"] = ", ".join(step.gives) * (offer.kind == "classifier")
    lines = [f"{key}: {text}" for key, text in facts.items() if text]
    lines += [f"differs in {check}: {why}" for check, why in component.differences.items()]
    rows = [
        [name, _type_of(each), _default(component.defaults.get(name, each.default))]
        for name, each in Signature(offer.kind, factory).parameters.items()
    ]
    table = Table("", ["parameter", "type", "default"], rows, 1, True, len(rows))
    blocks: list[Block] = [component.summary] * bool(component.summary)
    blocks += [Notes(lines, len(lines)), table if rows else "It has no parameters."]
    return Section(f"{offer.kind} {component.name}", blocks)


def _default(value: Any) -> str:
    return "(required)" if value is REQUIRED else repr(value)


def _type_of(parameter: Parameter) -> str:
    if parameter.uses:
        return f"a {parameter.uses} component"
    return "" if parameter.annotation is Any else _spelt(parameter.annotation)


def _spelt(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, UnionType):
        return " | ".join(dict.fromkeys(map(_spelt, arguments)))
    if origin is Literal:
        return " | ".join(map(repr, arguments))
    if origin is Annotated:
        marks = [each for mark in arguments[1:] for each in getattr(mark, "metadata", [mark])]
        bounds = [
            f"{sign} {getattr(mark, name)}"
            for mark in marks
            for name, sign in BOUNDS.items()
            if hasattr(mark, name)
        ]
        return f"{_spelt(arguments[0])} {' and '.join(bounds)}".strip()
    text = inspect.formatannotation(annotation).replace("NoneType", "None")
    return re.sub(r"\b(\w+\.)+(?=[A-Za-z])", "", text)
