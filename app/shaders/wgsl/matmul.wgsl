// BATCH products of M x K by K x N. K is cut into PARTS stretches, which are added up afterwards.
//
// A workgroup makes a TILE_M x TILE_N tile, and a thread BLOCKS_M x BLOCKS_N blocks of 4 x 4 in it, all in
// registers. Operands are read in 4 x 4 blocks too, so that a transposed one costs only a renaming of registers.
// With SHARED, DEPTH steps of K at a time pass through workgroup memory while the next are being fetched.

#if HALF
  alias Four = vec4h; // products are summed in f16 over DEPTH steps, and those sums in f32
  alias Block = mat4x4h;
#else
  alias Four = vec4f;
  alias Block = mat4x4f;
#end

const ACROSS = TILE_N / 4 / BLOCKS_N; // threads
const DOWN = TILE_M / 4 / BLOCKS_M;
const TILES_N = (N + TILE_N - 1) / TILE_N;
const TILES_M = (M + TILE_M - 1) / TILE_M;
const QUADS = DEPTH / 4;

#include matmul_operands.wgsl

#if SHARED
  // The odd pitch spreads neighbouring threads' writes over the memory banks.
  const PITCH_A = TILE_M / 4 + 1;
  const PITCH_B = TILE_N / 4 + 1;
  var<workgroup> tile_a: array<Four, DEPTH * PITCH_A>;
  var<workgroup> tile_b: array<Four, DEPTH * PITCH_B>;

  // Vector `n` of an operand's tile: its place along M or N, its place along K, and its slot in workgroup memory.
  fn locate(n: u32, side: u32, along_k: bool) -> vec3u {
    if (along_k) {
      let line = n / QUADS;
      return vec3u(line, n % QUADS * 4, (line % 4 * QUADS + n % QUADS) * (side / 4 + 1) + line / 4);
    }
    let k = n / (side / 4);
    return vec3u(n % (side / 4) * 4, k, (k % 4 * QUADS + k / 4) * (side / 4 + 1) + n % (side / 4));
  }
#end

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let number = group_number(group);
  if (number >= BATCH * PARTS * TILES_M * TILES_N) {
    return;
  }
  let left = number % TILES_N * TILE_N;
  let top = number / TILES_N % TILES_M * TILE_M;
  let layer = number / TILES_N / TILES_M;
  let batch = layer % BATCH;
  let start = layer / BATCH * STRETCH;
  let across = thread % ACROSS;
  let down = thread / ACROSS;
  var sums: array<vec4f, BLOCKS_M * 4 * BLOCKS_N>;

  #if SHARED
    var next_a: array<Four, FETCHES_A>;
    var next_b: array<Four, FETCHES_B>;
    {
      let k = start;
      #include matmul_fetch.wgsl
    }
  #end

  for (var turn = 0u; turn < STRETCH / DEPTH; turn++) {
    #if SHARED
      #for n FETCHES_A
        tile_a[locate(thread + n * THREADS, TILE_M, !FLIP_A).z] = next_a[n];
      #end
      #for n FETCHES_B
        tile_b[locate(thread + n * THREADS, TILE_N, FLIP_B).z] = next_b[n];
      #end
      workgroupBarrier();
      let k = start + min(turn + 1, STRETCH / DEPTH - 1) * DEPTH;
      #include matmul_fetch.wgsl
    #else
      let k = start + turn * DEPTH;
    #end
    #if HALF
      var partial = array<Four, BLOCKS_M * 4 * BLOCKS_N>();
    #end

    #if UNROLLED
      #for quad DEPTH >> 2
        #include matmul_quad.wgsl
      #end
    #else
      for (var quad = 0u; quad < QUADS; quad++) {
        #include matmul_quad.wgsl
      }
    #end

    #if HALF
      #for n BLOCKS_M * 4 * BLOCKS_N
        sums[n] += vec4f(partial[n]);
      #end
    #end
    #if SHARED
      workgroupBarrier();
    #end
  }

  #for i BLOCKS_M * 4
    #for j BLOCKS_N
      let row = top + (down + i / 4 * DOWN) * 4 + i % 4;
      let column = left + (across + j * ACROSS) * 4;
      if ((M % TILE_M == 0 || row < M) && (N % TILE_N == 0 || column < N)) {
        #if HALF
          // An f16 sum that overflowed may have stuck at the largest f16, so a total anywhere near that is suspect.
          put(layer * M + row, column, nan_past(LARGEST_HALF / 2, sums[i * BLOCKS_N + j]));
        #else
          put(layer * M + row, column, sums[i * BLOCKS_N + j]);
        #end
      }
    #end
  #end
}

fn add_products(sum: Four, row: Four, block: Block) -> Four {
  return fma(row.wwww, block[3], fma(row.zzzz, block[2], fma(row.yyyy, block[1], fma(row.xxxx, block[0], sum))));
}
