// Carries Python's calls to a WebGPU device, and replays recorded lists of dispatches. It knows no op and no model.
// The other side is chalklm/backends/webgpu/device.py, which describes the calls.
import { failure } from "../worker/failure.ts";

interface Shader {
  code: string;
  bindings: GPUBufferBindingType[];
}

interface Recording {
  shaders: Shader[];
  dispatches: { shader: number; buffers: number[]; groups: [number, number]; load: number }[];
  arguments: number;
  feeds: [buffer: number, bytes: number][];
  results: [buffer: number, bytes: number][];
  early: number;
}

interface Step {
  pipeline: GPUComputePipeline;
  bindings: GPUBindGroup;
  groups: [number, number];
  load: number;
}

type Copy = [buffer: GPUBuffer, bytes: number];

interface Replay {
  steps: Step[];
  feeds: Copy[];
  results: Copy[];
  early: number;
}

interface MatrixShape {
  componentType: string;
  resultComponentType: string;
  M: number;
  N: number;
  K: number;
}

const MATRICES = "chromium-experimental-subgroup-matrix"; // offered only behind a browser flag
const FEATURES = ["shader-f16", "subgroups", "timestamp-query", MATRICES] as GPUFeatureName[];
const LIMITS = {
  binding_bytes: "maxStorageBufferBindingSize",
  buffer_bytes: "maxBufferSize",
  buffers: "maxStorageBuffersPerShaderStage",
  shared_bytes: "maxComputeWorkgroupStorageSize",
} as const;
const MOST_QUERIES = 4096;
// On Vulkan, Chromium asks the driver for memory for each buffer that can be read, so a few small ones are used again.
const [SPARE_BYTES, MOST_SPARE] = [2 ** 14, 4];
const EAGER_MS = 3;

const describeMatrix = ({ componentType, resultComponentType, M, N, K }: MatrixShape) => [
  componentType,
  resultComponentType,
  M,
  N,
  K,
];

function dispatch(pass: GPUComputePassEncoder, step: Step): void {
  pass.setPipeline(step.pipeline);
  pass.setBindGroup(0, step.bindings);
  pass.dispatchWorkgroups(step.groups[0], step.groups[1]);
}

class WebGPUBridge {
  private readonly buffers = new Map<number, GPUBuffer>();
  private readonly replays = new Map<number, Replay>();
  private readonly pipelines = new Map<string, Promise<GPUComputePipeline>>();
  private readonly spare: GPUBuffer[] = [];
  private awaited: Promise<unknown> | undefined;
  private handles = 0;
  /** The first error that nobody has been told of yet. WebGPU reports them late, so the next answer carries it. */
  private unreported: Promise<GPUError | null> = Promise.resolve(null);
  private lost: string | undefined;

  constructor(
    private readonly info: GPUAdapterInfo & { subgroupMatrixConfigs?: MatrixShape[] },
    private readonly level: string,
    readonly device: GPUDevice,
  ) {
    void device.lost.then(({ message, reason }) => (this.lost = message || reason));
  }

  describe(): string {
    const { info, device } = this;
    const name = info.description || `${info.vendor} ${info.architecture}`.trim() || "an unnamed adapter";
    return JSON.stringify({
      name: this.level === "core" ? name : `${name}, in ${this.level} mode`,
      software: info.isFallbackAdapter || /swiftshader|llvmpipe|basic render/i.test(name),
      f16: device.features.has("shader-f16"),
      timestamps: device.features.has("timestamp-query"),
      subgroup: device.features.has("subgroups") ? (info.subgroupMinSize ?? 4) : 1,
      ...Object.fromEntries(Object.entries(LIMITS).map(([ours, theirs]) => [ours, device.limits[theirs]])),
      threads: Math.min(device.limits.maxComputeInvocationsPerWorkgroup, device.limits.maxComputeWorkgroupSizeX),
      matrices: device.features.has(MATRICES) ? (info.subgroupMatrixConfigs ?? []).map(describeMatrix) : [],
      widest_subgroup: info.subgroupMaxSize,
    });
  }

  createBuffer(size: number): number {
    const { STORAGE, UNIFORM, COPY_SRC, COPY_DST } = GPUBufferUsage;
    const usage = STORAGE | COPY_SRC | COPY_DST | (size <= 2 ** 24 ? UNIFORM : 0);
    this.watched(() => this.buffers.set(++this.handles, this.device.createBuffer({ size, usage })));
    return this.handles;
  }

  write(buffer: number, data: Uint8Array<ArrayBuffer>): void {
    this.watched(() => this.device.queue.writeBuffer(this.buffer(buffer), 0, data));
  }

  read(buffer: number, size: number): Promise<Uint8Array> {
    return this.readBack(size, (encoder, target) => {
      encoder.copyBufferToBuffer(this.buffer(buffer), 0, target, 0, size);
      return encoder;
    });
  }

  destroy(handle: number): void {
    this.buffers.get(handle)?.destroy();
    this.buffers.delete(handle);
    this.replays.delete(handle);
  }

  async createReplay(json: string): Promise<number> {
    const recording = JSON.parse(json) as Recording;
    const pipelines = await Promise.all(recording.shaders.map((shader) => this.pipeline(shader)));
    const steps = this.watched(() =>
      recording.dispatches.map(({ shader, buffers, groups, load }, n) => {
        const pipeline = pipelines[shader]!;
        const entries = [
          { buffer: this.buffer(recording.arguments), offset: 256 * n, size: 256 },
          ...buffers.map((handle) => ({ buffer: this.buffer(handle) })),
        ].map((resource, binding) => ({ binding, resource }));
        const bindings = this.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
        return { pipeline, bindings, groups, load };
      }),
    );
    await this.report();
    const copies = (list: [number, number][]) => list.map(([handle, bytes]): Copy => [this.buffer(handle), bytes]);
    const { feeds, results, early } = recording;
    this.replays.set(++this.handles, { steps, feeds: copies(feeds), results: copies(results), early });
    return this.handles;
  }

  run(replay: number, times: number, fed: Uint8Array<ArrayBuffer>): Promise<Uint8Array> {
    const { device } = this;
    const { steps, feeds, results, early } = this.replays.get(replay)!;
    const size = times * results.reduce((sum, [, bytes]) => sum + bytes, 0);
    const usage = GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
    const table = times > 1 ? this.watched(() => device.createBuffer({ size: Math.max(fed.length, 4), usage })) : null;
    const awaited = table ? steps : steps.slice(0, early);
    let load = 0;

    function encode(encoder: GPUCommandEncoder, some: Step[]): GPUCommandEncoder {
      let pass = encoder.beginComputePass();
      for (const step of some) {
        if (load > 0 && load + step.load > 1) {
          pass.end();
          device.queue.submit([encoder.finish()]);
          encoder = device.createCommandEncoder();
          pass = encoder.beginComputePass();
          load = 0;
        }
        dispatch(pass, step);
        load += step.load;
      }
      pass.end();
      return encoder;
    }

    const answer = this.readBack(size, (encoder, target) => {
      if (table) device.queue.writeBuffer(table, 0, fed);
      let [taken, given] = [0, 0];
      for (let time = 0; time < times; time++) {
        for (const [buffer, bytes] of feeds) {
          if (table) encoder.copyBufferToBuffer(table, taken, buffer, 0, bytes);
          else device.queue.writeBuffer(buffer, 0, fed, taken, bytes);
          taken += bytes;
        }
        encoder = encode(encoder, awaited);
        for (const [buffer, bytes] of results) {
          encoder.copyBufferToBuffer(buffer, 0, target, given, bytes);
          given += bytes;
        }
      }
      if (!size) encoder.clearBuffer(target, 0, 4); // mapping waits only for work that uses the buffer
      return encoder;
    });
    table?.destroy(); // the work is submitted, and keeps it for as long as it needs it
    const rest = steps.slice(awaited.length);
    if (rest.length) this.watched(() => device.queue.submit([encode(device.createCommandEncoder(), rest).finish()]));
    return answer;
  }

  async profile(replay: number): Promise<number[]> {
    const { steps } = this.replays.get(replay)!;
    const seconds: number[] = [];
    const querySet = this.device.createQuerySet({ type: "timestamp", count: MOST_QUERIES });
    const usage = GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC;
    const resolved = this.device.createBuffer({ size: 8 * MOST_QUERIES, usage });
    try {
      while (seconds.length < steps.length) {
        let load = 0;
        const some = steps
          .slice(seconds.length, seconds.length + MOST_QUERIES / 2)
          .filter((step, n) => (load += step.load) <= 4 || n === 0);
        const bytes = await this.readBack(16 * some.length, (encoder, target) => {
          some.forEach((step, n) => {
            const timestampWrites = { querySet, beginningOfPassWriteIndex: 2 * n, endOfPassWriteIndex: 2 * n + 1 };
            const pass = encoder.beginComputePass({ timestampWrites });
            dispatch(pass, step);
            pass.end();
          });
          encoder.resolveQuerySet(querySet, 0, 2 * some.length, resolved, 0);
          encoder.copyBufferToBuffer(resolved, 0, target, 0, 16 * some.length);
          return encoder;
        });
        const stamps = new BigInt64Array(bytes.buffer);
        seconds.push(...some.map((_, n) => Number(stamps[2 * n + 1]! - stamps[2 * n]!) * 1e-9));
      }
    } finally {
      querySet.destroy();
      resolved.destroy();
    }
    return seconds;
  }

  private buffer(handle: number): GPUBuffer {
    return this.buffers.get(handle)!;
  }

  private pipeline({ code, bindings }: Shader): Promise<GPUComputePipeline> {
    const { device } = this;
    const compile = async () => {
      device.pushErrorScope("validation");
      const entries = bindings.map((type, binding) => ({
        binding,
        visibility: GPUShaderStage.COMPUTE,
        buffer: { type },
      }));
      const layout = device.createPipelineLayout({ bindGroupLayouts: [device.createBindGroupLayout({ entries })] });
      const module = device.createShaderModule({ code });
      const cause = device.popErrorScope();
      try {
        return await device.createComputePipelineAsync({ layout, compute: { module, entryPoint: "main" } });
      } catch (error) {
        throw failure("refused", ((await cause) ?? (error as Error)).message);
      }
    };
    if (!this.pipelines.has(code)) this.pipelines.set(code, compile());
    return this.pipelines.get(code)!;
  }

  /** Submits what `encode` returns at once, and later gives the bytes that it copied to `target`. */
  private async readBack(
    size: number,
    encode: (encoder: GPUCommandEncoder, target: GPUBuffer) => GPUCommandEncoder,
  ): Promise<Uint8Array> {
    const small = size <= SPARE_BYTES;
    const target = this.watched(() => {
      const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
      const buffer =
        (small && this.spare.pop()) || this.device.createBuffer({ size: Math.max(size, SPARE_BYTES), usage });
      this.device.queue.submit([encode(this.device.createCommandEncoder(), buffer).finish()]);
      return buffer;
    });
    const unmapped = target.mapAsync(GPUMapMode.READ, 0, Math.max(size, 4)).catch((error: Error) => error);
    try {
      await Promise.all([this.report(), this.hurry(unmapped)]);
      const error = await unmapped;
      if (error) throw failure("lost", this.lost ?? error.message);
      return new Uint8Array(target.getMappedRange(0, size).slice(0));
    } finally {
      const kept = small && target.mapState === "mapped" && this.spare.length < MOST_SPARE;
      target.unmap();
      if (kept) this.spare.push(target);
      else target.destroy();
    }
  }

  /**
   * A browser looks for finished work when it is sent more, and otherwise on a timer: after 2 ms in Chromium, and 100 in
   * Firefox. So empty work is sent while the latest read waits: at first as fast as the device answers, and then seldom.
   */
  private async hurry(mapped: Promise<unknown>): Promise<void> {
    const { device } = this;
    const start = performance.now();
    this.awaited = mapped;
    void mapped.then(() => this.awaited === mapped && (this.awaited = undefined));
    while (this.awaited === mapped) {
      const waited = performance.now() - start;
      device.pushErrorScope("internal");
      device.queue.submit([]);
      const answer = device.popErrorScope().catch(() => null);
      const rest = () => new Promise((resolve) => setTimeout(resolve, Math.min(waited / 16, 10)));
      await Promise.race([mapped, waited < EAGER_MS ? answer : answer.then(rest)]);
    }
  }

  private watched<T>(work: () => T): T {
    this.device.pushErrorScope("out-of-memory");
    this.device.pushErrorScope("validation");
    try {
      return work();
    } finally {
      const [invalid, full] = [0, 1].map(() => this.device.popErrorScope().catch(() => null));
      this.unreported = this.unreported.then(async (earlier) => earlier ?? (await full) ?? (await invalid) ?? null);
    }
  }

  private async report(): Promise<void> {
    const pending = this.unreported;
    this.unreported = Promise.resolve(null);
    const error = await pending;
    if (this.lost !== undefined) throw failure("lost", this.lost);
    if (error) throw failure(error instanceof GPUOutOfMemoryError ? "memory" : "refused", error.message);
  }
}

/**
 * Null where there is no adapter. A GPU that has only OpenGL ES, as many Chromebooks do, offers compatibility mode alone.
 * A `plain` device has WebGPU's default limits and no optional feature.
 */
export async function openWebGPU(plain = false, levels = ["core", "compatibility"]): Promise<WebGPUBridge | null> {
  for (const featureLevel of levels) {
    const adapter = await navigator.gpu?.requestAdapter({ featureLevel, powerPreference: "high-performance" });
    if (!adapter) continue;
    const limits = [...Object.values(LIMITS), "maxComputeInvocationsPerWorkgroup", "maxComputeWorkgroupSizeX"] as const;
    const best = {
      requiredFeatures: FEATURES.filter((feature) => adapter.features.has(feature)),
      requiredLimits: Object.fromEntries(limits.map((limit) => [limit, adapter.limits[limit]])),
    };
    return new WebGPUBridge(adapter.info, featureLevel, await adapter.requestDevice(plain ? {} : best));
  }
  return null;
}
