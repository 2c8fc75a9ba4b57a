"""chalklm teacher"""

import sys
from typing import Annotated

from typer import Argument, Option

from chalklm.cli._storage import USUAL_DATA_DIR, DatabaseUrl, DataDir
from chalklm.errors import ChalkError


def run(
    name: Annotated[str | None, Argument(help="Without a name, lists those who have a secret.")] = None,
    revoke: Annotated[bool, Option("--revoke", help="End the secret. The teacher's classes stay.")] = False,
    data_dir: DataDir = USUAL_DATA_DIR,
    database: DatabaseUrl = None,
) -> None:
    """Give a teacher a lasting secret for the server, in place of any earlier one."""
    from chalklm.server.settings import Settings
    from chalklm.server.store.database import Database
    from chalklm.server.store.teachers import HOST, forget_printed_secret, renew_secret, revoke_secret, teacher_names

    store = Database(Settings(data_dir, database))
    if printed := name == HOST and forget_printed_secret(data_dir):
        print("The link that the server printed ends when the server stops.", file=sys.stderr)
    if revoke:
        if not (revoke_secret(store, name or "") or printed):
            raise ChalkError("No teacher of that name has a secret. `chalklm teacher` lists those who do.")
    elif name:
        print(renew_secret(store, name))
        print("Only its hash is kept, so it cannot be shown again.", file=sys.stderr)
    else:
        print(*teacher_names(store), sep="\n")
