"""Finds plugins, installed or local, and asks each for its components.

pluggy's own entry-point loader is not used: it skips a second distribution with the same
entry-point name in silence, and lets one plugin's failure end the program.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from importlib import metadata, util
from pathlib import Path
from types import ModuleType

import pluggy

from trimtab.errors import TrimtabError, describe, suggest
from trimtab.plugin import hookspecs
from trimtab.plugin.component import Component, Kind
from trimtab.plugin.hookspecs import API_VERSION, HOOKS

LOCAL_SOURCE = "__trimtab_source__"


@dataclass(frozen=True)
class Offer:
    """A component, with its kind and the distribution or file that provides it."""

    kind: Kind
    component: Component
    provider: str = ""

    def __str__(self) -> str:
        source = f" from {self.provider}" if self.provider else ""
        return f"{self.kind} {self.component.name!r}{source}"


@dataclass(frozen=True)
class Broken:
    """A plugin that could not be used, and why."""

    provider: str
    plugin: str
    reason: str


def installed() -> Iterator[Offer | Broken]:
    """Everything in the `trimtab` entry-point group."""
    for entry in metadata.entry_points(group="trimtab"):
        yield from _ask(entry.load, entry.dist.name if entry.dist else entry.name, entry.value)


def local(path: Path) -> Iterator[Offer | Broken]:
    """Everything that one `.py` file offers."""
    return _ask(partial(_execute, path), path.name, str(path))


def _ask(load: Callable[[], object], provider: str, plugin: str) -> Iterator[Offer | Broken]:
    try:
        with redirect_stdout(sys.stderr):  # stdout is for results
            offers = list(_offers(load(), provider))
    except (Exception, SystemExit) as error:
        yield Broken(provider, plugin, describe(error))
    else:
        yield from offers


def _offers(plugin: object, provider: str) -> Iterator[Offer]:
    needed = getattr(plugin, "TRIMTAB_API", API_VERSION)
    if needed > API_VERSION:
        raise TrimtabError(
            f"It needs plugin API {needed}, and this Trimtab has {API_VERSION}. Upgrade Trimtab."
        )
    manager = pluggy.PluginManager("trimtab")
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    implemented = [caller.name for caller in manager.get_hookcallers(plugin) or ()]
    for name in implemented:
        if name not in HOOKS.values():
            raise TrimtabError(f"There is no hook {name!r}. {suggest(name, HOOKS.values())}")
    for name in dir(plugin):
        if name in HOOKS.values() and name not in implemented:
            raise TrimtabError(f"Its {name} lacks the @hookimpl decorator.")
    for kind, hook in HOOKS.items():
        for components in getattr(manager.hook, hook)():
            for component in [components] if isinstance(components, Component) else components:
                if not isinstance(component, Component):
                    raise TrimtabError(f"Its {hook} gave {component!r}, not a Component.")
                yield Offer(kind, component, provider)


def _execute(path: Path) -> ModuleType:
    """Run a file afresh as a module whose code travels to workers, which may lack the file."""
    import cloudpickle

    source = path.read_bytes()
    make_importable(path.parent)
    name = path.stem
    if not hasattr(sys.modules.get(name), LOCAL_SOURCE):
        taken = name.isidentifier() and (name in sys.modules or util.find_spec(name))
        origin = getattr(sys.modules.get(name), "__file__", getattr(taken, "origin", None))
        if "." in name or (taken and origin != str(path)):
            name = f"trimtab_local_{name.replace('.', '_')}"
    module = sys.modules[name] = ModuleType(name)
    vars(module).update({"__file__": str(path), LOCAL_SOURCE: source})
    exec(compile(source, path, "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)
    return module


def make_importable(folder: Path) -> None:
    """Let import paths find the modules in a folder, after every installed one."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
