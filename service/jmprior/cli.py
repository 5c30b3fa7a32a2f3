"""The `jmprior` command."""

import argparse
import json
import sys
from collections.abc import Sequence

from jmprior import __version__

_SERVE_OPTIONS = {
    "host": "the address to listen on (default: 127.0.0.1)",
    "port": "the port to listen on (default: 8000)",
    "workers": "the number of server processes (default: 1)",
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="jmprior", description="Prior hazard ratios for joint models, over HTTP.")
    parser.add_argument("--version", action="version", version=f"jmprior {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="run the service", epilog="Other settings are JMPRIOR_* variables.")
    for name, text in _SERVE_OPTIONS.items():
        serve.add_argument(f"--{name}", help=text)
    commands.add_parser("openapi", help="print the OpenAPI spec")
    options = vars(parser.parse_args(arguments))
    if options.pop("command") == "openapi":
        _print_spec()
    else:
        _serve({name: value for name, value in options.items() if value is not None})


# Each command imports what it needs, so that --help is instant.


def _print_spec() -> None:
    from jmprior.api.spec import openapi_spec

    print(json.dumps(openapi_spec(), indent=1))


def _serve(options: dict[str, str]) -> None:
    from pydantic import ValidationError

    from jmprior.api.server import serve
    from jmprior.api.settings import PREFIX, Settings

    try:
        settings = Settings(**options)  # type: ignore[arg-type]
    except ValidationError as error:
        for fault in error.errors():
            field = str(fault["loc"][0]) if fault["loc"] else ""
            name = f"--{field}: " if field in options else f"{PREFIX}{field.upper()}: " if field else ""
            print(f"jmprior: {name}{fault['msg'].removeprefix('Value error, ')}", file=sys.stderr)
        sys.exit(2)
    serve(settings)
