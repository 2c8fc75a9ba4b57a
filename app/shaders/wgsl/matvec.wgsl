// A row of K numbers times up to three MATRICES, whose N results lie side by side. The second begins at START_1.
// LANES threads share four results, and each takes TURNS blocks of 4 x 4 along K.
// If the row is NORMED, it comes without its RMS norm's division, which is worked out from `raw` and done last.
#include lanes.wgsl

// `matrix` is a constant wherever this is called, so that no branch comes between a thread's loads.
fn b(matrix: u32, row: u32, column: u32) -> vec4f {
  #if MATRICES > 1
    if (matrix == 1) {
      return w1(row, column);
    }
  #end
  #if MATRICES > 2
    if (matrix == 2) {
      return w2(row, column);
    }
  #end
  return w0(row, column);
}

// Past the end of K, the last block is read again and counts for nothing.
fn products(matrix: u32, place: u32, column: u32) -> vec4f {
  let k = min(place, (K - 1) / 4 * 4);
  let x = select(vec4f(), a(0, k), K == 4 * TURNS * LANES || place < K);
  var block: mat4x4f;
  #for r 4
    #if FLIP_B
      block[r] = b(matrix, min(column + r, N - 1), k);
    #else
      block[r] = b(matrix, min(k + r, K - 1), column);
    #end
  #end
  #if FLIP_B
    return x * block;
  #else
    return block * x;
  #end
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let lane = thread / STRIDE % LANES;
  let place = (group_number(group) * (THREADS / LANES) + select(thread % STRIDE, thread / LANES, FLIP_B)) * 4;
  let column = min(place, (N - 1) / 4 * 4);
  let own = u32(column >= START_1) + u32(column >= START_2);

  #if NORMED
    var squares = vec4f();
    #for turn TURNS
      let k = (lane + turn * LANES) * 4;
      let x = select(vec4f(), raw(0, k), k < K);
      squares += x * x;
    #end
  #end
  var sums = vec4f();
  #for matrix MATRICES
    if (own == matrix) {
      const first = vec3u(0, START_1, START_2)[matrix];
      #for turn TURNS
        sums += products(matrix, (lane + turn * LANES) * 4, column - first);
      #end
    }
  #end
  sums = across_lanes(sums, thread, false);
  #if NORMED
    sums *= inverseSqrt(total(across_lanes(squares, thread, false)) / f32(K) + EPSILON);
  #end
  if (lane == 0 && place < N) {
    put(0, column, sums);
  }
}
