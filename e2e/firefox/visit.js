// Uses the page in a frame, as a user would, and posts what it saw on each back end.
const PATIENCE_MS = 240_000; // less than the test has, so that what never came is named
const address = `/case/${location.search.slice(1)}`;
const post = (message) => fetch(address, { method: "POST", body: JSON.stringify(message) });
const frame = document.querySelector("iframe");
const all = (selector) => [...(frame.contentDocument?.querySelectorAll(selector) ?? [])];
const shown = (id) => all(`[data-testid=${id}]`).at(-1)?.textContent ?? "";
const button = (name) => all("button").find((each) => each.textContent.trim() === name && !each.disabled);
const step = () => parseInt(shown("step"));
const show = (view) => (frame.contentWindow.location.hash = view);

async function until(look) {
  for (const began = Date.now(); Date.now() - began < PATIENCE_MS;) {
    const [alert] = all("[role=alert]");
    if (alert) throw new Error(alert.textContent);
    const found = look();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  throw new Error(`Waited in vain for ${look}`);
}

/** A model of names that has barely trained often ends before its first letter, so it is asked several times. */
async function written() {
  for (let tries = 0; tries < 20; tries++) {
    const generate = await until(() => button("Generate"));
    button("Wipe the board")?.click();
    await until(() => !all("[role=log]").length);
    generate.click();
    await until(() => all("[role=log][aria-busy=false]").length);
    if (shown("completion")) break;
  }
  return shown("completion");
}

async function stepsWhileHidden() {
  const other = open("about:blank");
  await until(() => document.hidden);
  const first = step();
  await until(() => step() > first + 100);
  const steps = document.hidden ? step() - first : 0;
  other.close();
  await until(() => !document.hidden);
  return steps;
}

async function visit(name, title) {
  show("device");
  const list = await until(() => all("option[value=webgl]")[0]?.closest("select:enabled"));
  list.value = name;
  list.dispatchEvent(new Event("change", { bubbles: true }));
  await until(() => shown("backend") === title);
  const device = await until(() => shown("device"));
  show("train");
  (await until(() => button("Train"))).click();
  await until(() => all("[role=status]").some(({ textContent }) => textContent === "Learning…"));
  const first = parseFloat(shown("loss"));
  await until(() => parseFloat(shown("loss")) < first - 0.3);
  const hidden = name === "numpy" ? await stepsWhileHidden() : null;
  button("Stop").click();
  await until(() => button("Train"));
  const last = parseFloat(shown("loss"));
  show("talk");
  return { device, first, last, hidden, text: await written() };
}

const job = await (await fetch(address)).json();
frame.src = job.address;
await new Promise((resolve) => frame.addEventListener("load", resolve));
for (const [name, title] of Object.entries(job.titles)) {
  await post(await visit(name, title).catch((error) => ({ error: String(error) })));
}
