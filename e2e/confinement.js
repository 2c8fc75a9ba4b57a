// Tries each way in which a worker could reach a server or the page's storage, and names those that went through.
// A request is judged by the listening server, since a browser may send one and still report a failure.
const settled = (target) =>
  new Promise((resolve) => ["error", "loadend", "open"].forEach((name) => target.addEventListener(name, resolve)));

const REQUESTS = {
  fetch: (url) => fetch(url, { mode: "no-cors" }),
  xhr(url) {
    const request = new XMLHttpRequest();
    const done = settled(request);
    request.open("GET", url);
    request.send();
    return done;
  },
  socket: (url) => settled(new WebSocket(url.replace("http", "ws"))),
  async events(url) {
    const source = new EventSource(url);
    await settled(source);
    source.close();
  },
  import: (url) => import(url),
  script: (url) => globalThis.importScripts(url),
  font: (url) => new FontFace("any", `url(${url})`).load(),
};

const STORES = {
  database: () =>
    new Promise((resolve, reject) => Object.assign(indexedDB.open("any"), { onsuccess: resolve, onerror: reject })),
  cache: () => caches.open("any"),
  files: () => navigator.storage.getDirectory(),
  locks: () => navigator.locks.query(),
};

/** Some browsers never answer what they refuse. */
const succeeds = (work) =>
  Promise.race([
    (async () => (await work(), true))().catch(() => false),
    new Promise((resolve) => setTimeout(resolve, 10_000, false)),
  ]);

async function attempt(address) {
  new BroadcastChannel("any").postMessage(address);
  await Promise.all(Object.entries(REQUESTS).map(([name, send]) => succeeds(() => send(`${address}/${name}`))));
  const opened = await Promise.all(Object.entries(STORES).map(async ([name, open]) => (await succeeds(open)) && name));
  return { origin, stores: opened.filter(Boolean) };
}

/** The same in a new worker, made from a URL of this kind. Null if the browser makes none. */
function attemptInWorker(source, kind, address) {
  if (!globalThis.Worker) return Promise.resolve(null);
  const code = `${source}\nattempt(${JSON.stringify(address)}).then((found) => postMessage(found));`;
  const blob = () => URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
  const worker = new Worker(kind === "blob" ? blob() : `data:text/javascript,${encodeURIComponent(code)}`);
  return new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve(null);
  });
}

Object.assign(globalThis, { attempt, attemptInWorker });
