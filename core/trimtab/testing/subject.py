"""Works out which components a name, an import path, a file or an object stands for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trimtab.errors import ConfigError, suggest
from trimtab.plugin.component import Component, Kind
from trimtab.plugin.discovery import Broken, Offer, make_importable
from trimtab.plugin.hookspecs import HOOKS
from trimtab.plugin.registry import Registry, load_factory

# Transformers and functions look alike, so only these kinds can be told from the object.
TELLING_METHODS: dict[str, Kind] = {"fit_resample": "sampler", "predict": "classifier"}


@dataclass(frozen=True)
class Subject:
    """What to check. It travels to the process that loads it."""

    use: Any
    kind: Kind | None
    parameters: Mapping[str, Any]
    folder: Path
    files: tuple[Path, ...] = ()

    def registry(self) -> Registry:
        make_importable(self.folder)
        return Registry(self.files)


def identify(wanted: Subject) -> list[Subject | Broken]:
    """Each component that is meant, with its kind, and each such plugin that is broken."""
    if wanted.kind is not None and wanted.kind not in HOOKS:
        raise ConfigError(f"There is no kind {wanted.kind!r}. {suggest(wanted.kind, HOOKS)}")
    if isinstance(wanted.use, Path) or str(wanted.use).endswith(".py"):
        file = (wanted.folder / wanted.use).resolve()
        if not file.is_file():
            raise ConfigError(f"There is no file {file}.")
        wanted = replace(wanted, use=file.name, files=(file,))
    if not isinstance(use := wanted.use, str):
        return [replace(wanted, kind=wanted.kind or _kind_of(use))]
    registry = wanted.registry()
    if ":" in use:
        is_loader = registry.matching("loader", use.partition(":")[0])
        return [replace(wanted, kind=wanted.kind or ("loader" if is_loader else _kind_of(use)))]
    broken = [each for each in registry.broken if each.provider == use]
    offers = _named(registry, wanted) or [
        each
        for each in registry.offers
        if each.provider == use and wanted.kind in (None, each.kind)
    ]
    if not (offers or broken):
        if wanted.files:
            raise ConfigError(
                f"{use} offers no {wanted.kind or 'component'} through a hook. To check a class "
                f"or function in it, give its import path, {Path(use).stem}:NAME."
            )
        registry.find(wanted.kind, use)  # says what there is instead
    return [*(replace(wanted, use=each.full_name, kind=each.kind) for each in offers), *broken]


def _named(registry: Registry, wanted: Subject) -> list[Offer]:
    """One name may serve several kinds. Within a kind, a clash is an error."""
    kinds = dict.fromkeys(each.kind for each in registry.matching(wanted.kind, wanted.use))
    return [registry.find(kind, wanted.use) for kind in kinds]


def _kind_of(use: Any) -> Kind:
    factory = use.factory if isinstance(use, Component) else use
    loaded = load_factory(factory) if isinstance(factory, str) else factory
    for method, kind in TELLING_METHODS.items():
        if hasattr(loaded, method):
            return kind
    raise ConfigError(
        f"Cannot tell what kind of component {getattr(use, 'name', use)!r} is. "
        f"Give its kind (--kind): {', '.join(HOOKS)}."
    )


def label_of(subject: Subject) -> str:
    use = subject.use
    name = use.name if isinstance(use, Component) else getattr(use, "__name__", type(use).__name__)
    return f"{subject.kind} {use if isinstance(use, str) else name}"
