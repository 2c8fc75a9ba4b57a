// Carries Python's calls to a WebGL2 context, and replays recorded lists of draws. It knows no op and no model.
// The other side is chalklm/backends/webgl/browser.py, and device.py there describes a recording.
import { failure } from "../worker/failure.ts";

type Extent = [width: number, height: number, layers: number];
type Format = "RGBA32F" | "RGBA16F" | "RGBA16UI";
type Viewport = [x: number, y: number, width: number, height: number];

interface Recording {
  shaders: string[];
  draws: {
    shader: number;
    sources: number[];
    targets: [texture: number, layer: number][];
    arguments: number[];
    viewport: Viewport;
    load: number;
  }[];
  feeds: number[];
  results: number[];
  updated: number[];
}

/** A draw cannot read what it writes, so a variable's next value goes to a twin, and then the two change places. */
interface Texture {
  extent: Extent;
  /** Whether it holds whole numbers of 16 bits, and not floats. No draw writes to such a texture. */
  packed: boolean;
  now: WebGLTexture;
  twin?: Texture;
  swapped: number;
  writers: number;
}

interface Shader {
  program: WebGLProgram;
  arguments: WebGLUniformLocation | null;
}

interface Draw extends Pick<Recording["draws"][number], "arguments" | "viewport" | "load"> {
  shader: Shader;
  sources: Texture[];
  targets: [texture: Texture, layer: number][];
  /** By which of the targets have changed places with their twins. */
  framebuffers: Map<number, WebGLFramebuffer>;
}

interface Replay {
  draws: Draw[];
  feeds: Texture[];
  results: Texture[];
  updated: Texture[];
  tried: boolean;
}

const ONE_TRIANGLE = `#version 300 es
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0); }`;
const SAMPLERS = 16; // the unit after these is for uploads
const EAGER_MS = 2;

const floats = ({ extent: [width, height, layers] }: Texture) => 4 * width * height * layers;

/** WebGL tells of progress only between tasks. Messages and a worker's timers both go on in a hidden tab. */
async function until(done: () => boolean): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  const start = performance.now();
  while (!done()) {
    const waited = performance.now() - start;
    await new Promise((resolve) => {
      if (waited > EAGER_MS) return void setTimeout(resolve, Math.min(waited / 16, 10));
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
  }
  port1.close();
}

class WebGLBridge {
  private readonly textures = new Map<number, Texture>();
  private readonly replays = new Map<number, Replay>();
  private readonly shaders = new Map<string, Promise<Shader>>();
  private readonly bound: WebGLTexture[] = [];
  private readonly vertices: WebGLShader;
  private readonly parallel: KHR_parallel_shader_compile | null;
  private handles = 0;
  /** The float layers that one draw can write. Some GPUs take fewer than they have targets. */
  readonly targets: number;

  constructor(
    readonly gl: WebGL2RenderingContext,
    private readonly side: number,
  ) {
    gl.disable(gl.DITHER);
    this.parallel = gl.getExtension("KHR_parallel_shader_compile");
    this.vertices = this.compile(gl.VERTEX_SHADER, ONE_TRIANGLE);
    this.targets = [8, 4, 2].find((count) => this.canDraw(count)) ?? 0;
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, gl.createFramebuffer());
  }

  describe(): string {
    const { gl, side, targets } = this;
    const unmasked = gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL;
    const name = String(gl.getParameter(unmasked ?? gl.RENDERER));
    const software = /swiftshader|llvmpipe|softpipe|basic render|software/i.test(name);
    return JSON.stringify({ name, software, side, targets, layers: gl.getParameter(gl.MAX_ARRAY_TEXTURE_LAYERS) });
  }

  createTexture(width: number, height: number, layers: number, format: Format): number {
    this.textures.set(++this.handles, this.allocate([width, height, layers], format));
    return this.handles;
  }

  write(texture: number, numbers: Float32Array | Uint16Array): void {
    this.upload(this.texture(texture), numbers, 0);
  }

  read(handle: number): Promise<Uint8Array> {
    const texture = this.texture(handle);
    return this.readBack(floats(texture), true, () => this.download(texture, 0));
  }

  destroy(handle: number): void {
    const { gl } = this;
    const replay = this.replays.get(handle);
    replay?.draws.forEach(({ framebuffers }) => framebuffers.forEach((made) => gl.deleteFramebuffer(made)));
    for (const variable of replay?.updated ?? []) {
      if (--variable.writers === 0) {
        gl.deleteTexture(variable.twin!.now);
        delete variable.twin;
      }
    }
    gl.deleteTexture(this.textures.get(handle)?.now ?? null);
    this.textures.delete(handle);
    this.replays.delete(handle);
  }

  async createReplay(json: string): Promise<number> {
    const recording = JSON.parse(json) as Recording;
    const shaders = await Promise.all(recording.shaders.map((code) => this.shader(code)));
    const find = (handles: number[]) => handles.map((handle) => this.texture(handle));
    const updated = find(recording.updated);
    for (const variable of updated) {
      variable.twin ??= { ...this.allocate(variable.extent), swapped: variable.swapped };
      variable.writers++;
    }
    const draws = recording.draws.map((draw): Draw => ({
      ...draw,
      shader: shaders[draw.shader]!,
      sources: find(draw.sources),
      targets: draw.targets.map(([handle, layer]) => [this.texture(handle), layer]),
      framebuffers: new Map(),
    }));
    const [feeds, results] = [find(recording.feeds), find(recording.results)];
    this.replays.set(++this.handles, { draws, feeds, results, updated, tried: false });
    try {
      this.report(true);
    } catch (error) {
      this.destroy(this.handles);
      throw error;
    }
    return this.handles;
  }

  run(handle: number, times: number, fed: Float32Array): Promise<Uint8Array> {
    const replay = this.replays.get(handle)!;
    const { draws, feeds, results, updated, tried } = replay;
    replay.tried = true;
    return this.readBack(times * results.reduce((sum, texture) => sum + floats(texture), 0), !tried, () => {
      let [taken, given, load] = [0, 0, 0];
      for (let time = 0; time < times; time++) {
        for (const texture of feeds) taken += this.upload(texture, fed, taken);
        for (const draw of draws) {
          if (load > 0 && load + draw.load > 1) {
            this.gl.flush();
            load = 0;
          }
          this.draw(draw);
          load += draw.load;
        }
        for (const texture of results) given += this.download(texture, given);
        for (const variable of updated) {
          const twin = variable.twin!;
          [variable.now, twin.now] = [twin.now, variable.now];
          variable.swapped = twin.swapped ^= 1;
        }
      }
    });
  }

  private texture(handle: number): Texture {
    return handle > 0 ? this.textures.get(handle)! : this.textures.get(-handle)!.twin!;
  }

  private select(texture: WebGLTexture | null, unit = SAMPLERS): void {
    this.gl.activeTexture(this.gl.TEXTURE0 + unit);
    this.gl.bindTexture(this.gl.TEXTURE_2D_ARRAY, texture);
  }

  private allocate(extent: Extent, format: Format = "RGBA32F"): Texture {
    const { gl } = this;
    if (Math.max(extent[0], extent[1]) > this.side) throw new RangeError(`A texture cannot be ${extent.join(" x ")}.`);
    const now = gl.createTexture();
    this.select(now);
    gl.texStorage3D(gl.TEXTURE_2D_ARRAY, 1, gl[format], ...extent);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    return { extent, packed: format === "RGBA16UI", now, swapped: 0, writers: 0 };
  }

  private upload(texture: Texture, numbers: Float32Array | Uint16Array, start: number): number {
    const { gl } = this;
    this.select(texture.now);
    const [format, type] = texture.packed ? [gl.RGBA_INTEGER, gl.UNSIGNED_SHORT] : [gl.RGBA, gl.FLOAT];
    gl.texSubImage3D(gl.TEXTURE_2D_ARRAY, 0, 0, 0, 0, ...texture.extent, format, type, numbers, start);
    return floats(texture);
  }

  /** Into the buffer of `readBack`. */
  private download(texture: Texture, start: number): number {
    const { gl } = this;
    const [width, height, layers] = texture.extent;
    const [format, type] = texture.packed ? [gl.RGBA_INTEGER, gl.UNSIGNED_INT] : [gl.RGBA, gl.FLOAT];
    for (let layer = 0; layer < layers; layer++) {
      gl.framebufferTextureLayer(gl.READ_FRAMEBUFFER, gl.COLOR_ATTACHMENT0, texture.now, 0, layer);
      gl.readPixels(0, 0, width, height, format, type, 4 * (start + 4 * width * height * layer));
    }
    return floats(texture);
  }

  private attach(targets: Draw["targets"]): WebGLFramebuffer {
    const { gl } = this;
    const framebuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, framebuffer);
    targets.forEach(([{ now }, layer], n) =>
      gl.framebufferTextureLayer(gl.DRAW_FRAMEBUFFER, gl.COLOR_ATTACHMENT0 + n, now, 0, layer),
    );
    gl.drawBuffers(targets.map((_, n) => gl.COLOR_ATTACHMENT0 + n));
    return framebuffer;
  }

  private canDraw(count: number): boolean {
    const { gl } = this;
    if (count > gl.getParameter(gl.MAX_DRAW_BUFFERS)) return false;
    const texture = this.allocate([1, 1, count]);
    const framebuffer = this.attach(Array.from({ length: count }, (_, layer) => [texture, layer]));
    const status = gl.checkFramebufferStatus(gl.DRAW_FRAMEBUFFER);
    gl.deleteFramebuffer(framebuffer);
    gl.deleteTexture(texture.now);
    return status === gl.FRAMEBUFFER_COMPLETE;
  }

  private draw({ shader, sources, targets, framebuffers, viewport, arguments: numbers }: Draw): void {
    const { gl, bound } = this;
    let key = 0;
    for (const [texture] of targets) key = 2 * key + texture.swapped;
    const framebuffer = framebuffers.get(key);
    if (framebuffer) gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, framebuffer);
    else framebuffers.set(key, this.attach(targets));
    sources.forEach(({ now }, unit) => bound[unit] === now || this.select((bound[unit] = now), unit));
    gl.useProgram(shader.program);
    if (shader.arguments) gl.uniform1iv(shader.arguments, numbers);
    gl.viewport(...viewport);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  private compile(type: GLenum, code: string): WebGLShader {
    const shader = this.gl.createShader(type)!;
    this.gl.shaderSource(shader, code);
    this.gl.compileShader(shader);
    return shader;
  }

  private shader(code: string): Promise<Shader> {
    const { gl, parallel } = this;
    const link = async () => {
      this.report(false);
      const [program, fragments] = [gl.createProgram(), this.compile(gl.FRAGMENT_SHADER, code)];
      gl.attachShader(program, this.vertices);
      gl.attachShader(program, fragments);
      gl.linkProgram(program);
      // Asking for the link status waits for the link, so every shader of a replay is started first.
      await until(() => !parallel || gl.getProgramParameter(program, parallel.COMPLETION_STATUS_KHR) !== false);
      const linked = gl.getProgramParameter(program, gl.LINK_STATUS);
      this.report(false);
      if (!linked) throw failure("refused", `${gl.getShaderInfoLog(fragments)} ${gl.getProgramInfoLog(program)}`);
      gl.deleteShader(fragments);
      gl.useProgram(program);
      for (let unit = 0; code.includes(` source${unit};`); unit++) {
        gl.uniform1i(gl.getUniformLocation(program, `source${unit}`), unit);
      }
      return { program, arguments: gl.getUniformLocation(program, "arguments") };
    };
    if (!this.shaders.has(code)) this.shaders.set(code, link());
    return this.shaders.get(code)!;
  }

  /** Does `work` at once, and gives the numbers that it downloaded when the GPU is done, without waiting on it. */
  private async readBack(count: number, checked: boolean, work: () => unknown): Promise<Uint8Array> {
    const { gl } = this;
    this.report(false);
    const buffer = gl.createBuffer();
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, buffer);
    gl.bufferData(gl.PIXEL_PACK_BUFFER, 4 * Math.max(count, 1), gl.STREAM_READ);
    work();
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    try {
      await until(() => !fence || gl.isContextLost() || gl.clientWaitSync(fence, 0, 0) !== gl.TIMEOUT_EXPIRED);
      const bytes = new Uint8Array(4 * count);
      gl.bindBuffer(gl.PIXEL_PACK_BUFFER, buffer);
      if (count) gl.getBufferSubData(gl.PIXEL_PACK_BUFFER, 0, bytes);
      this.report(checked);
      return bytes;
    } finally {
      gl.deleteSync(fence);
      gl.deleteBuffer(buffer);
    }
  }

  /** Asking for errors waits for the browser to work through its queue, so a replay that has run once is trusted. */
  private report(ask: boolean): void {
    const { gl } = this;
    const errors: GLenum[] = [];
    for (let error; ask && !gl.isContextLost() && (error = gl.getError());) errors.push(error);
    if (gl.isContextLost()) throw failure("lost", "the browser took back the WebGL2 context");
    if (errors.length) throw failure(errors.includes(gl.OUT_OF_MEMORY) ? "memory" : "refused", `GL error ${errors}`);
  }
}

/** Null where there is no WebGL2 that draws to floats. `mostSide` stands in for a GPU with smaller textures. */
export async function openWebGL(mostSide = 16384): Promise<WebGLBridge | null> {
  if (typeof OffscreenCanvas === "undefined") return null;
  const options: WebGLContextAttributes = { antialias: false, depth: false, powerPreference: "high-performance" };
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2", options);
  if (!gl?.getExtension("EXT_color_buffer_float")) return null;
  const side = Math.min(mostSide, gl.getParameter(gl.MAX_TEXTURE_SIZE), ...gl.getParameter(gl.MAX_VIEWPORT_DIMS));
  const bridge = new WebGLBridge(gl, 2 ** Math.floor(Math.log2(side)));
  return bridge.targets ? bridge : null;
}
