/** The page's half of a case: fetch the job, do it, and post prints and the result to the runner. */

export type Result = Record<string, unknown>;

const address = `/case/${new URLSearchParams(location.search).get("case") ?? ""}`;
let posted: Promise<unknown> = Promise.resolve();

/** Posts keep their order, and the caller does not wait for them. */
function post(message: Result): void {
  posted = posted.then(() => fetch(address, { method: "POST", body: JSON.stringify(message) }));
}

export function print(text: string): void {
  post({ print: text });
}

export function fail(error: unknown): void {
  post({ result: { error: String(error) } });
}

/** Names the adapter, and refuses a software one where a real GPU was asked for. */
async function adapterName(api: string, software: boolean): Promise<string> {
  let name = "CPU";
  if (api === "webgl") {
    const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
    const info = gl?.getExtension("WEBGL_debug_renderer_info");
    if (!gl || !info) throw new Error("this browser has no WebGL2");
    name = String(gl.getParameter(info.UNMASKED_RENDERER_WEBGL));
  } else if (api === "webgpu") {
    const options = { powerPreference: "high-performance" } as const;
    // The first request can come before the browser's GPU process is ready.
    const adapter = (await navigator.gpu.requestAdapter(options)) ?? (await navigator.gpu.requestAdapter(options));
    if (!adapter) throw new Error("no WebGPU adapter: on Linux, try setting VK_DRIVER_FILES");
    const { vendor, architecture, description } = adapter.info;
    name = `${vendor} ${architecture} ${description}`.trim();
  }
  if (!software && /swiftshader|llvmpipe/i.test(name)) {
    throw new Error(`${name} is no GPU: set VK_DRIVER_FILES, or pass --software to accept it`);
  }
  return name;
}

/** With GPU flags and no driver, a request for an adapter can hang. */
async function noAnswer(): Promise<never> {
  await new Promise((resolve) => setTimeout(resolve, 20_000));
  throw new Error("no adapter answered: on Linux, try setting VK_DRIVER_FILES");
}

interface Job {
  api: string;
  software: boolean;
}

export function serve(work: (job: never) => Promise<Result>): void {
  addEventListener("error", (event) => {
    fail(event.message);
  });
  addEventListener("unhandledrejection", (event) => {
    fail(event.reason);
  });
  void (async () => {
    const job = (await (await fetch(address)).json()) as Job;
    const adapter = await Promise.race([adapterName(job.api, job.software), noAnswer()]).catch((error) => {
      post({ unfit: String(error) });
      return new Promise<never>(() => {});
    });
    post({ result: { adapter, ...(await work(job as never)) } });
  })();
}
