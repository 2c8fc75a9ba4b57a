// matmul.wgsl's job on subgroup matrices: products of f16, summed in f32.
//
// A workgroup is 2 x 2 teams of SUBGROUP threads, and a team holds BLOCKS_M x BLOCKS_N matrices of the result. Where
// the driver makes subgroups smaller than that, those of one team do the same work and store the same numbers.
// Operands lie in workgroup memory as they lie in their buffers, so a transposed one is only loaded by columns.

alias Four = vec4h;
alias Left = subgroup_matrix_left<f16, MATRIX_K, MATRIX_M>;
alias Right = subgroup_matrix_right<f16, MATRIX_N, MATRIX_K>;
alias Sums = subgroup_matrix_result<f32, MATRIX_N, MATRIX_M>;

#include matmul_operands.wgsl

const TILES_N = (N + TILE_N - 1) / TILE_N;
const TILES_M = (M + TILE_M - 1) / TILE_M;
const LINE_A = select(DEPTH, TILE_M, FLIP_A);
const LINE_B = select(TILE_N, DEPTH, FLIP_B);
// Padding spreads a matrix's rows over the memory banks.
const PITCH_A = LINE_A + 8;
const PITCH_B = LINE_B + 8;
const PITCH = 2 * MATRIX_N + 4;
var<workgroup> tile_a: array<f16, TILE_M * DEPTH / LINE_A * PITCH_A>;
var<workgroup> tile_b: array<f16, TILE_N * DEPTH / LINE_B * PITCH_B>;
var<workgroup> finished: array<f32, 4 * MATRIX_M * PITCH>; // two matrices a team, on their way to `put`

// Vector `n` of a tile: its line, and its place in that line.
fn locate(n: u32, line: u32) -> vec2u {
  return vec2u(n * 4 / line, n * 4 % line);
}

fn vector_of_a(batch: u32, top: u32, k: u32, n: u32) -> Four {
  let at = locate(n, LINE_A);
  return fetch_a(batch, top + at[u32(FLIP_A)], k + at[u32(!FLIP_A)]);
}

fn vector_of_b(batch: u32, left: u32, k: u32, n: u32) -> Four {
  let at = locate(n, LINE_B);
  return fetch_b(batch, left + at[u32(!FLIP_B)], k + at[u32(FLIP_B)]);
}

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
  let team = thread / SUBGROUP;
  let down = team / 2 * (TILE_M / 2);
  let across = team % 2 * (TILE_N / 2);
  var sums: array<Sums, BLOCKS_M * BLOCKS_N>;

  var next_a: array<Four, FETCHES_A>;
  var next_b: array<Four, FETCHES_B>;
  #for n FETCHES_A
    next_a[n] = vector_of_a(batch, top, start, thread + n * THREADS);
  #end
  #for n FETCHES_B
    next_b[n] = vector_of_b(batch, left, start, thread + n * THREADS);
  #end

  for (var turn = 0u; turn < STRETCH / DEPTH; turn++) {
    let k = start + min(turn + 1, STRETCH / DEPTH - 1) * DEPTH;
    #for n FETCHES_A
      let at = locate(thread + n * THREADS, LINE_A);
      #for i 4
        tile_a[at.x * PITCH_A + at.y + i] = next_a[n][i];
      #end
      next_a[n] = vector_of_a(batch, top, k, thread + n * THREADS);
    #end
    #for n FETCHES_B
      let at = locate(thread + n * THREADS, LINE_B);
      #for i 4
        tile_b[at.x * PITCH_B + at.y + i] = next_b[n][i];
      #end
      next_b[n] = vector_of_b(batch, left, k, thread + n * THREADS);
    #end
    workgroupBarrier();

    #for slice int(DEPTH / MATRIX_K)
      let inner = slice * MATRIX_K;
      var rights: array<Right, BLOCKS_N>;
      #for j BLOCKS_N
        let column = across + j * MATRIX_N;
        #if FLIP_B
          rights[j] = subgroupMatrixLoad<Right, col_major>(&tile_b, column * PITCH_B + inner, PITCH_B);
        #else
          rights[j] = subgroupMatrixLoad<Right, row_major>(&tile_b, inner * PITCH_B + column, PITCH_B);
        #end
      #end
      #for i BLOCKS_M
        let row = down + i * MATRIX_M;
        #if FLIP_A
          let lefts = subgroupMatrixLoad<Left, col_major>(&tile_a, inner * PITCH_A + row, PITCH_A);
        #else
          let lefts = subgroupMatrixLoad<Left, row_major>(&tile_a, row * PITCH_A + inner, PITCH_A);
        #end
        #for j BLOCKS_N
          sums[i * BLOCKS_N + j] = subgroupMatrixMultiplyAccumulate(lefts, rights[j], sums[i * BLOCKS_N + j]);
        #end
      #end
    #end
    workgroupBarrier();
  }

  // Nothing says which thread holds which number of a matrix, so the sums leave through workgroup memory.
  let ours = team * MATRIX_M * PITCH;
  #for i BLOCKS_M
    #for pair BLOCKS_N >> 1
      #for j 2
        subgroupMatrixStore<row_major>(&finished, ours + j * MATRIX_N, sums[i * BLOCKS_N + pair * 2 + j], PITCH);
      #end
      workgroupBarrier();
      for (var n = thread % SUBGROUP; n < MATRIX_M * MATRIX_N / 2; n += SUBGROUP) {
        let at = locate(n, 2 * MATRIX_N);
        let row = top + down + i * MATRIX_M + at.x;
        let column = left + across + pair * 2 * MATRIX_N + at.y;
        if ((M % TILE_M == 0 || row < M) && (N % TILE_N == 0 || column < N)) {
          let p = ours + at.x * PITCH + at.y;
          put(layer * M + row, column, vec4f(finished[p], finished[p + 1], finished[p + 2], finished[p + 3]));
        }
      }
      workgroupBarrier();
    #end
  #end
}
