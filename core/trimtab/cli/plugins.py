"""`trimtab plugins`."""

import typer

app = typer.Typer(help="List, inspect, check and start plugins.")


@app.command("list")
def list_plugins() -> None:
    """List the installed components, and any plugin that is broken."""
    from trimtab.api import catalogues, progress
    from trimtab.plugin.registry import Registry

    progress.show(catalogues.plugins_report(Registry()))
