import os
import subprocess
import sys

import pytest

from tests.server.hosting import checkpoint

# For a long search, set CHALKLM_TEST_EXAMPLES to the number of random requests for each route.
LONG = os.environ.get("CHALKLM_TEST_EXAMPLES")


@pytest.mark.parametrize("role", ["teacher", "pupil"])
def test_schemathesis_finds_no_server_error(room, servers, tmp_path, role):
    pupil = room.join("one")
    ids = {"class_id": room.id, "pupil_id": pupil.id, "id": pupil.upload(checkpoint())["id"]}
    # Real ids take the requests past the 404s. What would end them, or the pupil's token, gets made-up ones.
    known = ", ".join(f'"path.{name}" = "{id}"' for name, id in ids.items())
    (tmp_path / "schemathesis.toml").write_text(
        f'[[operations]]\nexclude-method = "DELETE"\nparameters = {{ {known} }}\n', "utf-8"
    )
    routes = {"teacher": "^/api/(?!me/|join|return)", "pupil": "^/api/(?!classes|me/leave)"}[role]
    options = ["--checks", "not_a_server_error,response_schema_conformance,content_type_conformance"]
    options += ["--phases", "coverage,fuzzing,stateful" if LONG else "fuzzing", "--max-examples", LONG or "6"]
    options += ["--seed", "1", "--no-shrink"]
    options += ["--include-path-regex", routes, "--suppress-health-check", "all", "--request-timeout", "120"]
    caller = pupil if role == "pupil" else room.teacher
    options += [f"--header={name}: {caller.headers[name]}" for name in ("authorization", "x-forwarded-for")]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{servers[0].address}/api/openapi.json", *options]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"}
    )
    assert done.returncode == 0 and "passed" in done.stdout, done.stdout + done.stderr
    print(done.stdout)
