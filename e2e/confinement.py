"""The sandbox's test, which is the same in every browser."""

from pathlib import Path

from e2e.servers import listening

ATTEMPTS = Path(__file__).with_suffix(".js").read_text("utf-8")
REQUESTS = {"fetch", "xhr", "socket", "events", "import", "script"}  # and a font, which WebKit's workers never load

IN_THE_SANDBOX = """
import js, json
await host.module("parquet.mjs")
source, address = argument
places = [js.attempt(f"{address}/sandbox")]
places += [js.attemptInWorker(source, kind, f"{address}/sandbox-{kind}") for kind in ("blob", "data")]
[json.loads(js.JSON.stringify(await found)) for found in places]
"""
# The attempts go into the product's own worker in place of a module that it asks for. An ordinary worker then makes
# them too, which shows that each would have been noticed.
IN_THE_PAGE = """async ([python, source, address]) => {
    const broadcasts = [];
    const channel = new BroadcastChannel("any");
    const heard = new Promise((resolve) => (channel.onmessage = ({ data }) => resolve(broadcasts.push(data))));
    const fresh = new Harness();
    await fresh.connection.ready;
    const { fetch } = window;
    window.fetch = async () => new Response(source);
    const sandbox = await fresh.run(python, {}, [source, address]).finally(() => (window.fetch = fetch));
    await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
    const ordinary = await attemptInWorker(source, "blob", `${address}/ordinary`);
    await heard;
    fresh.connection.close();
    return { sandbox, ordinary, broadcasts };
}"""


def check_confinement(evaluate):
    """`evaluate(function, argument)` awaits JavaScript in the harness's page, which has no policy of its own."""
    with listening(heard := []) as address:
        found = evaluate(IN_THE_PAGE, [IN_THE_SANDBOX, ATTEMPTS, address])
    assert set(heard) - {"/ordinary/font"} == {f"/ordinary/{name}" for name in REQUESTS}
    assert found["broadcasts"] == [f"{address}/ordinary"]
    assert {"database", "cache", "locks"} <= set(found["ordinary"]["stores"])
    own, *nested = found["sandbox"]
    for place in [own, *filter(None, nested)]:
        assert place == {"origin": "null", "stores": []}
