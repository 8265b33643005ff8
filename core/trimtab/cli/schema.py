"""`trimtab schema`."""

import json

from trimtab.cli.plugins import Files, working_registry


def schema(files: Files = None) -> None:
    """Print the JSON Schema of a config, with the installed components, for an editor."""
    import sys
    from contextlib import redirect_stdout

    from trimtab.config.schema import config_schema

    with redirect_stdout(sys.stderr):  # every component is imported, and one may print
        document = config_schema(working_registry(files))
    print(json.dumps(document, indent=2))
