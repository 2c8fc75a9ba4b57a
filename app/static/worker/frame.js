// Runs in the sandboxed frame. It makes a worker, which inherits the frame's null origin and content security policy,
// and hands it a port to the page. In Chromium only a data: worker gets WebGPU here, and only a blob: worker can
// share memory. In WebKit a data: worker can import nothing, which the loader reports.
const LOADER = `
  const load = (source) => import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  onmessage = ({ data, ports: [port] }) => {
    globalThis.port = port;
    load(data).catch((error) => port.postMessage({ kind: "crash", message: String(error) }));
  };
  load("").then(() => postMessage(""), (error) => postMessage(String(error)));`;

function workerAt(address, type) {
  return new Promise((resolve, reject) => {
    const worker = new Worker(address, { type });
    const giveUp = (cause) => (worker.terminate(), reject(cause));
    worker.onmessage = ({ data: cause }) => (cause ? giveUp(cause) : resolve(worker));
    worker.onerror = (event) => giveUp(event.message || "the browser allows no worker here");
  });
}

/** Without WebGPU, shared memory is worth more. A first request can come before the browser's GPU process is ready. */
async function prefersSharing() {
  if (!crossOriginIsolated) return false;
  const ask = () => navigator.gpu?.requestAdapter({ featureLevel: "compatibility" });
  const offered = (async () => (await ask()) ?? ask())().catch(() => null);
  return !(await Promise.race([offered, new Promise((resolve) => setTimeout(resolve, 3000, true))]));
}

const fromData = () => workerAt(`data:text/javascript,${encodeURIComponent(LOADER)}`, "module");
const fromBlob = () => workerAt(URL.createObjectURL(new Blob([LOADER], { type: "text/javascript" })), "classic");
const made = prefersSharing().then((sharing) => (sharing ? fromBlob().catch(fromData) : fromData().catch(fromBlob)));

addEventListener(
  "message",
  ({ data, ports: [port, failures] }) => {
    const crash = (cause) => failures.postMessage({ kind: "crash", message: String(cause) });
    made.then((worker) => {
      worker.onmessage = null;
      worker.onerror = (event) => crash(event.message);
      worker.postMessage(data, [port]);
      globalThis.worker = worker;
    }, crash);
  },
  { once: true },
);
