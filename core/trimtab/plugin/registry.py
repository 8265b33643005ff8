"""Looks components up by name."""

import pkgutil
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from trimtab.errors import ConfigError, describe, suggest
from trimtab.plugin import discovery
from trimtab.plugin.component import Component, Factory, Kind
from trimtab.plugin.discovery import Broken, Offer


class Registry:
    """The installed plugins' components, and those of some local files."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        found = [*_installed(), *_local(files)]
        self.offers = [each for each in found if isinstance(each, Offer)]
        self.broken = [each for each in found if isinstance(each, Broken)]

    def require(self, file: Path) -> None:
        """Refuse a local file that is broken."""
        for broken in self.broken:
            if broken.plugin == str(file.resolve()):
                raise ConfigError(f"The plugin {broken.provider} is broken: {broken.reason}")

    def names(self, kind: Kind | None = None) -> list[str]:
        return sorted({each.component.name for each in self.offers if kind in (None, each.kind)})

    def matching(self, kind: Kind | None, name: str) -> list[Offer]:
        """The offers called `name` or `provider/name`."""
        provider, _, name = name.rpartition("/")
        return [
            each
            for each in self.offers
            if kind in (None, each.kind)
            and each.component.name == name
            and provider in ("", each.provider)
        ]

    def find(self, kind: Kind | None, name: str) -> Offer:
        """The one component of that name, or of that import path."""
        if ":" in name and kind:
            return Offer(kind, Component(name.rpartition(":")[2] or "unnamed", name))
        return self.named(kind, name)

    def named(self, kind: Kind | None, name: str) -> Offer:
        """The one offer called `name` or `provider/name`."""
        matches = self.matching(kind, name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise ConfigError(
                f"The name {name!r} is taken by {' and by '.join(map(str, matches))}. "
                f"Choose one by its provider: {spelt_by_provider(matches)}."
            )
        hints = [suggest(name, self.names(kind))]
        hints += [f"There is a {other}." for other in self.matching(None, name)]
        hints += [f"The plugin {each.provider} is broken: {each.reason}" for each in self.broken]
        raise ConfigError(f"There is no {kind or 'component'} {name!r}. {' '.join(hints)}")

    def offering(self, cls: type) -> Offer | None:
        """The offer whose factory is this class."""
        for offer in self.offers:
            factory = offer.component.factory
            alike = factory is cls or str(factory).endswith(f":{cls.__name__}")
            if alike and load_factory(factory) is cls:
                return offer
        return None

    def trusted_types(self) -> set[str]:
        return {name for offer in self.offers for name in offer.component.trusted}


def spelt_by_provider(offers: Iterable[Offer]) -> str:
    return " or ".join(repr(each.full_name) for each in offers)


def load_factory(factory: Factory) -> Callable[..., Any]:
    """Import what an import path names."""
    if callable(factory):
        return factory
    try:
        return pkgutil.resolve_name(factory)
    except (Exception, SystemExit) as error:
        hint = ""
        module, _, name = factory.partition(":")
        if isinstance(error, AttributeError) and error.name == name:
            public = [each for each in dir(error.obj) if not each.startswith("_")]
            raise ConfigError(f"{module} has no {name!r}. {suggest(name, public, 8)}") from error
        if isinstance(error, ModuleNotFoundError):
            hint = " Check the spelling, or install the package."
        raise ConfigError(f"Cannot import {factory!r}: {describe(error)}.{hint}") from error


def load_opener(offer: Offer) -> Callable[..., Any]:
    """A loader's function from a path to a `TableFile`."""
    if offer.component.opener is None:
        raise ConfigError(f"The {offer} cannot open files: it has no opener.")
    return load_factory(offer.component.opener)


def _local(files: Iterable[Path]) -> Iterator[Offer | Broken]:
    """A file's name is its provider and its module, so no two may share one."""
    by_name: dict[str, Path] = {}
    for file in dict.fromkeys(each.resolve() for each in files):
        if (first := by_name.setdefault(file.name, file)) == file:
            yield from discovery.local(file)
        else:
            yield Broken(file.name, str(file), f"{first} has the same name. Rename one of them.")


@cache
def _installed() -> list[Offer | Broken]:
    return list(discovery.installed())
