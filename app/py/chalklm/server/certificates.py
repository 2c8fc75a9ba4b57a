"""HTTPS with a certificate of the teacher's own, or with one made here."""

import hashlib
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import trustme

from chalklm.errors import ChalkError
from chalklm.files.saving import replacing
from chalklm.server.network import reachable_hosts
from chalklm.server.settings import Settings


def check_certificate(cert: Path, key: Path | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError as error:
        raise ChalkError(
            "--cert and --key must be a certificate and its own private key, as PEM files with no password."
        ) from error


def generated_certificate(settings: Settings) -> Path:
    """A file with the key and the certificate. It is kept while the addresses last, so that pupils accept it once.

    The authority that signs it is thrown away, so it can vouch for no other site.
    """
    public = urlsplit(settings.public_url or "").hostname or "localhost"
    names, now = sorted({"localhost", "127.0.0.1", public, *reachable_hosts(settings)}), datetime.now(UTC)
    path = settings.data_dir / "certificates" / f"{now.year}-{hashlib.sha256(str(names).encode()).hexdigest()[:16]}.pem"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        issued = trustme.CA(organization_name="ChalkLM").issue_cert(
            *names, organization_name="ChalkLM", not_before=now - timedelta(days=1), not_after=now + timedelta(days=390)
        )
        with replacing(path) as stream:
            stream.write(issued.private_key_and_cert_chain_pem.bytes())
    return path
