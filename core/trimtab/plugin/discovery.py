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
    plugin: str = ""  # the entry point's value, or the file's path

    @property
    def full_name(self) -> str:
        """The name that stays its own if another plugin takes the short one."""
        return f"{self.provider}/{self.component.name}"

    def __str__(self) -> str:
        source = f" from {self.provider}" if self.provider else ""
        return f"{self.kind} {self.component.name!r}{source}"


@dataclass(frozen=True)
class Broken:
    """A plugin that could not be used, and why."""

    provider: str
    plugin: str
    reason: str


def installed(only: str | None = None) -> Iterator[Offer | Broken]:
    """Everything in the `trimtab` entry-point group, or in the one plugin `only`."""
    for entry in metadata.entry_points(group="trimtab"):
        if only in (None, entry.value):
            provider = entry.dist.name if entry.dist else entry.name
            yield from _ask(entry.load, provider, entry.value, needs_hooks=True)


def local(path: Path) -> Iterator[Offer | Broken]:
    """Everything that one `.py` file offers. It may have no hook, and serve import paths."""
    return _ask(partial(_execute, path), path.name, str(path), needs_hooks=False)


def _ask(
    load: Callable[[], object], provider: str, plugin: str, needs_hooks: bool
) -> Iterator[Offer | Broken]:
    try:
        with redirect_stdout(sys.stderr):  # stdout is for results
            manager = _manager_for(load(), needs_hooks)
            offers = [Offer(kind, each, provider, plugin) for kind, each in _components(manager)]
    except (Exception, SystemExit) as error:
        yield Broken(provider, plugin, describe(error))
    else:
        yield from offers


def _manager_for(plugin: object, needs_hooks: bool) -> pluggy.PluginManager:
    """A manager of this plugin alone, so that its faults stay its own."""
    needed = getattr(plugin, "TRIMTAB_API", API_VERSION)
    if not isinstance(needed, int):
        raise TrimtabError(f"Its TRIMTAB_API is {needed!r}; expected a whole number, such as 1.")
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
    if needs_hooks and not implemented:
        raise TrimtabError("It has no hook. Point its entry point at the module with @hookimpl.")
    return manager


def _components(manager: pluggy.PluginManager) -> Iterator[tuple[Kind, Component]]:
    for kind, hook in HOOKS.items():
        caller, names = getattr(manager.hook, hook), set()
        results = caller()
        if len(results) < len(caller.get_hookimpls()):  # pluggy drops a None
            raise TrimtabError(f"Its {hook} returned None. It must yield its components.")
        for result in results:
            for component in [result] if isinstance(result, Component) else result:
                if not isinstance(component, Component):
                    raise TrimtabError(f"Its {hook} gave {component!r}, not a Component.")
                if component.name in names:
                    raise TrimtabError(f"Its {hook} gave {component.name!r} twice. Rename one.")
                names.add(component.name)
                yield kind, component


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
