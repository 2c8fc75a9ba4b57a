// Runs in the sandboxed frame. It makes a worker, which inherits the frame's null origin and content
// security policy, and hands it a port to the page. Only a data: worker gets WebGPU here.
addEventListener(
  "message",
  ({ data, ports }) => {
    const loader = `onmessage = async ({ data, ports }) => {
      try {
        globalThis.port = ports[0];
        await import(URL.createObjectURL(new Blob([data], { type: "text/javascript" })));
      } catch (error) {
        ports[0].postMessage({ kind: "crash", message: String(error) });
      }
    };`;
    const worker = new Worker(`data:text/javascript,${encodeURIComponent(loader)}`, { type: "module" });
    worker.onerror = (event) => ports[1].postMessage({ kind: "crash", message: event.message ?? "no worker" });
    worker.postMessage(data, [ports[0]]);
    globalThis.worker = worker;
  },
  { once: true },
);
