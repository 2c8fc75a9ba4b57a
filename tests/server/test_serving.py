"""The ways to start a server, and what it does with other sites."""

import os
import re
import sqlite3
import ssl

import httpx
import ifaddr
import pytest
import trustme

from chalklm.cli import main
from chalklm.server.network import pupil_addresses
from chalklm.server.running import checked_public_url
from chalklm.server.settings import Settings
from tests.server.hosting import PUBLIC, Caller, Room, Server, checkpoint, until


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    with Server(folder, "--data-dir", folder) as server, httpx.Client(base_url=server.address, timeout=120) as client:
        yield client


def refusal(*arguments):
    with pytest.raises(SystemExit) as exit:
        main(list(map(str, arguments)))
    return exit.value.code


def test_loopback_needs_no_login(local):
    model = checkpoint()
    first, second = (local.post("/api/checkpoints", files={"file": model}).json()["id"] for _ in range(2))
    assert (first, local.get(f"/api/checkpoints/{first}/file").content) == (second, model)
    assert "names" in [dataset["name"] for dataset in local.get("/api/datasets").json()]
    id = local.post("/api/classes", json={"name": "7B"}).json()["id"]
    assert not local.post(f"/api/classes/{id}/invitation", json={}).json()["reachable"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://localhost:8000", "host": "localhost:8000", "sec-fetch-site": "same-origin"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://localhost:3000", "host": "localhost:8000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"host": "rebound.example", "origin": "http://rebound.example"}, 403),
        ({"host": "localhost.rebound.example"}, 403),
        ({"host": "0.0.0.0"}, 403),
        ({"x-forwarded-for": "10.0.0.7"}, 401),
    ],
)
def test_other_sites_cannot_drive_a_loopback_server(local, headers, status):
    assert local.get("/api/checkpoints", headers=headers).status_code == status
    assert local.post("/api/datasets", headers=headers, files={"file": b"text"}).status_code == status


def test_the_page_has_a_policy_and_its_assets_are_packed_and_kept_for_good(local):
    page = local.get("/", headers={"sec-fetch-site": "cross-site"})  # a link from elsewhere opens it
    scripts = re.search("script-src ([^;]*)", page.headers["content-security-policy"])[1].split()
    assert not {"'unsafe-inline'", "'unsafe-eval'", "https:", "*"} & {*scripts}
    assert page.headers["cache-control"] == "no-cache"
    path = re.search(r'src="\./(assets/.*?\.js)"', page.text)[1]
    for encoding in ("br", "gzip"):
        headers = local.head(path, headers={"accept-encoding": encoding}).headers
        assert (headers["content-encoding"], "immutable" in headers["cache-control"]) == (encoding, True)


def test_two_workers_serve_a_generated_certificate_and_one_printed_secret(tmp_path):
    with Server(tmp_path, "--data-dir", tmp_path, "--https", "--workers", "2", "--public-url", PUBLIC) as server:
        assert server.address.scheme == "https"
        assert until(lambda: Caller([server]).get("/classes")).status_code == 401
        assert f"Pupils type {PUBLIC}" in server.log
        assert Room(Caller([server], server.secret)).join("one").get("/me", headers={"host": "school.test"}).is_success
        assert Caller([server]).get("/me", headers={"host": "rebound.example"}).status_code == 403


def test_the_printed_secret_outlasts_the_server_until_it_is_revoked(tmp_path):
    def printed(earlier=None):
        with Server(tmp_path, "--data-dir", tmp_path, "--public-url", PUBLIC) as server:
            return server.secret, earlier and Caller([server], earlier).get("/classes").status_code

    first, _ = printed()
    assert printed(first) == (first, 200)
    assert os.name == "nt" or (tmp_path / "teacher-secret").stat().st_mode & 0o077 == 0
    assert not refusal("teacher", "teacher", "--revoke", "--data-dir", tmp_path)
    second, status = printed(first)
    assert (second != first, status) == (True, 401)


def test_a_given_certificate_and_a_lasting_secret(tmp_path, capsys):
    authority = trustme.CA()
    issued, trusting = authority.issue_cert("127.0.0.1"), ssl.create_default_context()
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    authority.configure_trust(trusting)
    assert not refusal("teacher", "teacher", "--data-dir", tmp_path)
    headers = {"authorization": f"Bearer {capsys.readouterr().out.strip()}"}
    options = ["--data-dir", tmp_path, "--public-url", PUBLIC, "--cert", tmp_path / "cert.pem"]
    assert "private key" in refusal("serve", *options)
    with Server(tmp_path, *options, "--key", tmp_path / "key.pem") as server:
        client = httpx.Client(base_url=server.address, headers=headers, verify=trusting, timeout=120)
        assert (client.get("/api/classes").json(), "secret=" in server.log) == ([], False)
        assert not refusal("teacher", "teacher", "--revoke", "--data-dir", tmp_path)
        assert client.get("/api/classes").status_code == 401


def test_pupils_are_given_the_real_network_first(monkeypatch, tmp_path):
    found = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "169.254.3.4", "wlan0": "192.168.1.20"}
    adapters = [ifaddr.Adapter(name, name, [ifaddr.IP(address, 24, name)]) for name, address in found.items()]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    addresses = pupil_addresses(Settings(tmp_path, host="0.0.0.0"), "http", 8000)
    assert (addresses[0], len(addresses)) == ("http://192.168.1.20:8000/", 3)


def test_mistakes_in_the_options_are_named(tmp_path):
    assert checked_public_url("HTTPS://Chalk.Example:443/lm") == "https://chalk.example/lm/"
    serve = ["serve", "--no-browser", "--port", 0, "--data-dir", tmp_path]
    assert "--public-url must" in refusal(*serve, "--public-url", "chalk.example")
    assert "--database must" in refusal(*serve, "--database", "mysql://nowhere")
    assert "--storage must" in refusal(*serve, "--storage", "ftp://nowhere")
    with sqlite3.connect(tmp_path / "chalklm.sqlite") as connection:
        connection.execute("UPDATE alembic_version SET version_num = 'later'")
    assert "A newer ChalkLM" in refusal(*serve)
    (tmp_path / "text").write_bytes(b"not a database" * 100)
    assert "Cannot open the database" in refusal(*serve, "--database", f"sqlite:///{tmp_path / 'text'}")
