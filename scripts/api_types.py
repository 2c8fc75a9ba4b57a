"""Writes the types of the server's API for the page. With --check, fails if they are out of date."""

import json
import subprocess
import sys

from cache import ROOT
from node import program

sys.path.insert(0, str(ROOT / "app" / "py"))

from chalklm.server.app import create_api

TYPES = ROOT / "app" / "static" / "store" / "api.generated.ts"
GENERATOR = ROOT / "node_modules" / "openapi-typescript" / "bin" / "cli.js"


def main() -> None:
    schemas = json.dumps(create_api().openapi() | {"paths": {}})
    command = [program("node"), str(GENERATOR), "--root-types", "--root-types-no-schema-prefix"]
    wanted = subprocess.run(command, input=schemas, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    if "--check" not in sys.argv:
        TYPES.write_text(wanted, "utf-8", newline="\n")
    elif TYPES.read_text("utf-8") != wanted:
        sys.exit(f"Out of date: {TYPES.name}. Run python scripts/api_types.py.")


if __name__ == "__main__":
    main()
