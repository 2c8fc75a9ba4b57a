/** Counts the bytes in WebGPU buffers, in the same way for us and for the peer. */

export interface BufferCount {
  live: number;
  peak: number;
}

/** A buffer counts from `createBuffer` until `destroy`. Call this before any is made. */
export function countBuffers(): BufferCount {
  const count = { live: 0, peak: 0 };
  const alive = new WeakSet<GPUBuffer>();
  const { createBuffer } = GPUDevice.prototype;
  const { destroy } = GPUBuffer.prototype;
  GPUDevice.prototype.createBuffer = function (this: GPUDevice, descriptor) {
    const buffer = createBuffer.call(this, descriptor);
    alive.add(buffer);
    count.live += buffer.size;
    count.peak = Math.max(count.peak, count.live);
    return buffer;
  };
  GPUBuffer.prototype.destroy = function (this: GPUBuffer) {
    if (alive.delete(this)) count.live -= this.size;
    destroy.call(this);
    return undefined;
  };
  return count;
}
