"""One lesson on each way of hosting a class. `.ci/with-services` provides nginx, PostgreSQL and S3."""

import contextlib
import os
import subprocess

import httpx
import pytest
import trustme
from playwright.sync_api import expect

from chalklm.server.store.database import Database
from chalklm.server.store.teachers import renew_secret
from e2e.classroom import (
    HOST,
    SETTINGS,
    TEXT,
    UNSEEN,
    choose_file,
    exported,
    free_port,
    hand_in,
    join,
    laptop,
    launch_in_classroom,
    seat,
    text_in_train,
    train,
)
from e2e.driving import press, show
from tests.docs.pages import block_for
from tests.server.hosting import Server, until
from tests.server.sites import school_site

# The `location` is the manual's. Unless it is started by root, nginx passes over `user`.
NGINX = """
user root root; daemon off; master_process off; pid {folder}/pid; events {{}}
http {{
  access_log off;
  {temporary}
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate {folder}/cert.pem; ssl_certificate_key {folder}/cert.pem;
    {location}
  }}
}}
"""


@pytest.fixture(scope="module")
def browser(playwright):
    with launch_in_classroom(playwright) as chromium:
        yield chromium


@contextlib.contextmanager
def on_a_laptop(folder, scheme):
    port = free_port()
    public = f"{scheme}://{HOST}:{port}/"
    options = ["--port", port, "--data-dir", folder, "--public-url", public, *["--https"] * (scheme == "https")]
    with Server(folder, *options) as server:
        yield public, server.secret, lambda: {path.name for path in (folder / "files").iterdir()}


@contextlib.contextmanager
def at_a_school(folder):
    """Three workers on PostgreSQL and S3, behind nginx with HTTPS, under a sub-path."""
    site, port, behind = school_site(folder), free_port(), free_port()
    public = f"https://{HOST}:{port}/chalk/"
    secret = renew_secret(Database(site.settings), "maths")
    trustme.CA().issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(folder / "cert.pem")
    kinds = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
    temporary = " ".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        NGINX.format(
            location=block_for(__file__).replace(":8000/", f":{behind}/"), folder=folder, port=port, temporary=temporary
        )
    )
    options = ["--port", behind, "--public-url", public, "--workers", 3]
    nginx = [os.environ["CHALKLM_TEST_NGINX"], "-e", "stderr", "-c", folder / "nginx.conf"]
    with Server(folder, *site.options, *options), subprocess.Popen(nginx) as proxy:
        try:
            health = f"https://127.0.0.1:{port}/chalk/api/health"
            until(lambda: httpx.get(health, verify=False, trust_env=False).is_success)
            yield public, secret, site.stored
        finally:
            proxy.terminate()


WAYS = {
    "plain HTTP": lambda folder: on_a_laptop(folder, "http"),
    "a generated certificate": lambda folder: on_a_laptop(folder, "https"),
    "a school": at_a_school,
}


@pytest.mark.parametrize("way", WAYS)
def test_a_class_goes_from_joining_to_the_results(way, built, new_page, tmp_path):
    with WAYS[way](tmp_path) as (public, secret, stored):
        teacher = laptop(new_page(ignore_https_errors=True), f"{public}#teach?secret={secret}")
        press(teacher, "Start the class")
        address, code = (teacher.get_by_test_id(name).inner_text() for name in ("address", "join-code"))
        assert f"{address}/" == public
        show(teacher, "teach/lesson")
        teacher.get_by_label("A lesson from Learn").select_option(label="Tokens")
        teacher.get_by_label("A lesson's link").fill("?" + "&".join(map("=".join, SETTINGS.items())))
        press(teacher, "Use the link")
        choose_file(teacher, "A text file", "rhyme.txt", TEXT)
        expect(text_in_train(teacher)).to_have_text("rhyme")
        press(teacher, "Share with the class")

        pupil = laptop(new_page(ignore_https_errors=True), address)
        assert pupil.evaluate("isSecureContext") == public.startswith("https")
        join(pupil, "Ada", code)
        pupil.get_by_label("There is no difference").check()
        show(pupil, "train")
        expect(text_in_train(pupil)).to_have_text("rhyme")
        train(pupil)
        hand_in(pupil)

        show(teacher, "teach/board")
        for words in ("Finished", "1 of 6"):
            expect(seat(teacher, "Ada")).to_contain_text(words)
        show(teacher, "teach/results")
        expect(teacher.get_by_role("rowheader")).to_have_text(["Ada"])
        choose_file(teacher, "Score all on a text file", "unseen.txt", UNSEEN)
        expect(teacher.get_by_test_id("bits")).to_be_visible()
        [line] = exported(teacher)
        assert (line["step"], line["Tokens: parts_done"], 0 < float(line["bits_per_byte"]) < 4) == ("30", "1", True)
        assert len(stored()) == 2  # the text and the hand-in

        show(teacher, "teach/manage")
        press(teacher, "Delete the class")
        expect(pupil.get_by_text("Your work here is kept.")).to_be_visible()
        until(lambda: not stored())
        for page in (teacher, pupil):
            page.close()
