// matmul.wgsl's job on subgroup matrices: products of f16, summed in f32.
//
// A workgroup is a grid of teams of SUBGROUP threads, and a team holds BLOCKS_M x BLOCKS_N matrices of the result. Where
// the driver makes subgroups smaller than that, those of one team do the same work and store the same numbers.
// Operands lie in workgroup memory as they lie in their buffers, so a transposed one is only loaded by columns.

alias Four = vec4h;

#include matrices.wgsl
#include matmul_operands.wgsl

const TILES_N = (N + TILE_N - 1) / TILE_N;
const TILES_M = (M + TILE_M - 1) / TILE_M;
const TEAM_N = BLOCKS_N * MATRIX_N;
const LINE_A = select(DEPTH, TILE_M, FLIP_A) / 8; // cells
const LINE_B = select(TILE_N, DEPTH, FLIP_B) / 8;
const CELLS_A = TILE_M * DEPTH / 8;
const CELLS_B = TILE_N * DEPTH / 8;
const PITCH_A = LINE_A + 1;
const PITCH_B = LINE_B + 1;
const START_B = CELLS_A / LINE_A * PITCH_A;
const PITCH = TEAM_N / 4 + 1; // of finished sums
var<workgroup> cells: array<Cell, max(START_B + CELLS_B / LINE_B * PITCH_B, THREADS / SUBGROUP * MATRIX_M * PITCH)>;

fn cell_of_a(batch: u32, top: u32, k: u32, n: u32) -> Cell {
  let line = n % CELLS_A / LINE_A;
  let at = select(vec2u(line, n % LINE_A * 8), vec2u(n % LINE_A * 8, line), FLIP_A) + vec2u(top, k);
  return cell_of(fetch_a(batch, at.x, at.y), fetch_a(batch, at.x + 4 * u32(FLIP_A), at.y + 4 * u32(!FLIP_A)));
}

fn cell_of_b(batch: u32, left: u32, k: u32, n: u32) -> Cell {
  let line = n % CELLS_B / LINE_B;
  let at = select(vec2u(n % LINE_B * 8, line), vec2u(line, n % LINE_B * 8), FLIP_B) + vec2u(left, k);
  return cell_of(fetch_b(batch, at.x, at.y), fetch_b(batch, at.x + 4 * u32(!FLIP_B), at.y + 4 * u32(FLIP_B)));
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
  let down = team / (TILE_N / TEAM_N) * BLOCKS_M * MATRIX_M;
  let across = team % (TILE_N / TEAM_N) * TEAM_N;
  var sums: array<Sums, BLOCKS_M * BLOCKS_N>;

  var next_a: array<Cell, FETCHES_A>;
  var next_b: array<Cell, FETCHES_B>;
  #for n FETCHES_A
    next_a[n] = cell_of_a(batch, top, start, thread + n * THREADS);
  #end
  #for n FETCHES_B
    next_b[n] = cell_of_b(batch, left, start, thread + n * THREADS);
  #end

  for (var turn = 0u; turn < STRETCH / DEPTH; turn++) {
    #for n FETCHES_A
      let cell = thread + n * THREADS;
      if (CELLS_A % THREADS == 0 || cell < CELLS_A) {
        cells[cell + cell / LINE_A] = next_a[n];
      }
    #end
    #for n FETCHES_B
      let cell = thread + n * THREADS;
      if (CELLS_B % THREADS == 0 || cell < CELLS_B) {
        cells[START_B + cell + cell / LINE_B] = next_b[n];
      }
    #end
    workgroupBarrier();
    let k = start + min(turn + 1, STRETCH / DEPTH - 1) * DEPTH;
    #for n FETCHES_A
      next_a[n] = cell_of_a(batch, top, k, thread + n * THREADS);
    #end
    #for n FETCHES_B
      next_b[n] = cell_of_b(batch, left, k, thread + n * THREADS);
    #end

    #for slice int(DEPTH / MATRIX_K)
      let inner = slice * MATRIX_K;
      var rights: array<Right, BLOCKS_N>;
      #for j BLOCKS_N
        let column = across + j * MATRIX_N;
        #if FLIP_B
          rights[j] = subgroupMatrixLoad<Right, col_major>(&cells, START_B + column * PITCH_B + inner / 8, PITCH_B);
        #else
          rights[j] = subgroupMatrixLoad<Right, row_major>(&cells, START_B + inner * PITCH_B + column / 8, PITCH_B);
        #end
      #end
      #for i BLOCKS_M
        let row = down + i * MATRIX_M;
        #if FLIP_A
          let lefts = subgroupMatrixLoad<Left, col_major>(&cells, inner * PITCH_A + row / 8, PITCH_A);
        #else
          let lefts = subgroupMatrixLoad<Left, row_major>(&cells, row * PITCH_A + inner / 8, PITCH_A);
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
    #for j BLOCKS_N
      subgroupMatrixStore<row_major>(&cells, ours + j * MATRIX_N / 4, sums[i * BLOCKS_N + j], PITCH);
    #end
    workgroupBarrier();
    #for turn PUTS
      let n = thread % SUBGROUP + turn * SUBGROUP;
      let row = top + down + i * MATRIX_M + n * 4 / TEAM_N;
      let column = left + across + n * 4 % TEAM_N;
      if (n * 4 < MATRIX_M * TEAM_N && (M % TILE_M == 0 || row < M) && (N % TILE_N == 0 || column < N)) {
        put(layer * M + row, column, bitcast<vec4f>(cells[ours + n + n * 4 / TEAM_N]));
      }
    #end
    workgroupBarrier();
  #end
}
