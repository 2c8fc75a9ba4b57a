"""chalklm serve"""

from pathlib import Path
from typing import Annotated

from typer import Option

from chalklm.cli._storage import USUAL_DATA_DIR, DatabaseUrl, DataDir
from chalklm.errors import ChalkError
from chalklm.server.settings import QUOTA_MB, Settings
from chalklm.sizes import MB


def run(
    host: Annotated[str | None, Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    for_class: Annotated[bool, Option("--class", help="Let pupils on this network in: --host 0.0.0.0.")] = False,
    data_dir: DataDir = USUAL_DATA_DIR,
    datasets: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="A folder whose files become datasets.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    https: Annotated[bool, Option("--https", help="Serve HTTPS with a certificate made here.")] = False,
    cert: Annotated[Path | None, Option(exists=True, dir_okay=False, help="Serve HTTPS with this certificate.")] = None,
    key: Annotated[Path | None, Option(exists=True, dir_okay=False, help="The certificate's private key.")] = None,
    public_url: Annotated[str | None, Option(metavar="URL", help="The address by a name or through a proxy.")] = None,
    database: DatabaseUrl = None,
    storage: Annotated[
        str | None, Option(envvar="CHALKLM_STORAGE", metavar="URL", help="s3://BUCKET/PREFIX or a folder, for uploads.")
    ] = None,
    workers: Annotated[int, Option(min=1, max=64, help="How many processes serve.")] = 1,
    quota: Annotated[int, Option(min=1, max=10**7, metavar="MB", help="How much one class may keep.")] = QUOTA_MB,
) -> None:
    """Serve the page, datasets, checkpoints and classes."""
    from chalklm.server.certificates import check_certificate, generated_certificate
    from chalklm.server.running import checked_public_url, serve

    settings = Settings(
        data_dir,
        database,
        storage,
        datasets,
        host=host or ("0.0.0.0" if for_class else "127.0.0.1"),
        public_url=checked_public_url(public_url) if public_url else None,
        quota_bytes=quota * MB,
    )
    if cert:
        check_certificate(cert, key)
    elif key:
        raise ChalkError("--key needs the certificate that it belongs to. Give that with --cert.")
    elif https:
        cert = generated_certificate(settings)
    serve(settings, port, cert, key, workers, browser)
