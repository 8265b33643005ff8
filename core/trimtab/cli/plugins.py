"""`trimtab plugins`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trimtab.cli.flags import Settings, parse_setting
from trimtab.errors import ConfigError
from trimtab.plugin.component import Kind

if TYPE_CHECKING:
    from trimtab.plugin.registry import Registry

app = typer.Typer(help="List, inspect, check and start plugins.")

Files = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="Also a local .py file's components."),
]


@app.command("list")
def list_plugins(
    files: Files = None,
    as_markdown: Annotated[
        bool, typer.Option("--markdown", help="A page with all that they declare.")
    ] = False,
) -> None:
    """List the installed components, and any plugin that is broken."""
    from trimtab.api import plugins as api
    from trimtab.plugin.registry import Registry
    from trimtab.report import console

    registry = Registry(files or ())
    if as_markdown:
        from trimtab.report.render import markdown

        print(markdown.render(api.components_report(registry)), end="")
    else:
        console.show(api.plugins_report(registry))


@app.command()
def show(
    name: Annotated[str, typer.Argument(help="A component's name, or provider/name.")],
    files: Files = None,
) -> None:
    """Show a component's parameters, defaults, capabilities, provider and reference."""
    from trimtab.api import plugins as api
    from trimtab.report import console

    console.show(api.component_report(working_registry(files), name))


@app.command()
def check(
    context: typer.Context,
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME...",
            help="A component or an import path; or a distribution or .py file, for all of its.",
        ),
    ],
    kind: Annotated[Kind | None, typer.Option(help="Where it cannot be told.")] = None,
    settings: Settings = None,
    only: Annotated[list[str] | None, typer.Option(metavar="CHECK", help="Just this one.")] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For each check.")] = 120,
) -> None:
    """Run the conformance checks. Exit with 1 if one fails."""
    from trimtab.report import console
    from trimtab.testing import Checker, Finding
    from trimtab.testing.findings import findings_report, tally

    parameters = dict(map(parse_setting, settings or ()))
    findings: list[Finding] = []
    with Checker(timeout) as checker:
        for subject in [each for name in names for each in checker.find(name, kind, parameters)]:
            if found := checker.run_all(subject, only or ()):
                console.show(findings_report(found))
                print()
            findings += found
    if not findings:
        raise ConfigError(f"The checks {only} do not apply to {names}. Leave out --only.")
    for finding in findings if context.obj["debug"] else ():
        if finding.traceback:
            console.say(finding.traceback)
    print(tally(findings))
    raise typer.Exit(int(any(each.failed for each in findings)))


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="The component's name, such as my-method.")],
    kind: Annotated[Kind, typer.Option(help="What the component is.")],
) -> None:
    """Write trimtab-NAME/: a package with a working component, its tests and an experiment."""
    from trimtab.report import console
    from trimtab.scaffold import write_plugin

    folder = write_plugin(name, kind)
    print(folder)
    steps = [
        f"cd {folder}",
        'pip install -e ".[test]"',
        f"trimtab plugins check {name}",
        "trimtab run experiment.toml",
    ]
    console.say("\n  ".join(["Next:", *steps]))


def working_registry(files: list[Path] | None) -> "Registry":
    """A file that is asked for by name must work."""
    from trimtab.plugin.registry import Registry

    registry = Registry(files or ())
    for file in files or ():
        registry.require(file)
    return registry
