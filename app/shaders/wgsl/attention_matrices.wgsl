// attention.wgsl's three passes on subgroup matrices: products of f16, summed in f32.
//
// Each of four teams of SUBGROUP threads holds MATRIX_M positions of its own (queries, or keys in the last pass), and
// the other side streams past, BLOCK positions at a time. Threads cannot reach into a matrix, so scores go through
// workgroup memory, where LANES threads share each position. For the same reason a sum cannot be rescaled as a larger
// score turns up: the forward pass goes through the keys once beforehand, to find the largest.

alias Left = subgroup_matrix_left<f16, MATRIX_K, MATRIX_M>;
alias Right = subgroup_matrix_right<f16, MATRIX_N, MATRIX_K>;
alias Sums = subgroup_matrix_result<f32, MATRIX_N, MATRIX_M>;
alias Own = array<Left, WIDTH / MATRIX_K>;
alias Results = array<Sums, WIDTH / MATRIX_N>;

const TILE = 4 * MATRIX_M;
const TILES = (TIME + TILE - 1) / TILE;
const LANES = THREADS / TILE;
const VECTORS = WIDTH / 4; // WIDTH is SIZE, padded to whole matrices
const SIDES = select(2u, 1u, IS_FORWARD);
// Rows are padded, which spreads them over the memory banks. The other side's vectors come first in `halves`.
const HEAD_PITCH = WIDTH + 8;
const WEIGHT_PITCH = BLOCK + 8;
const SCORE_PITCH = BLOCK + 4;
const RESULT_PITCH = WIDTH + 4;
const WEIGHTS = 2 * BLOCK * HEAD_PITCH;
var<workgroup> halves: array<f16, max(WEIGHTS + SIDES * TILE * WEIGHT_PITCH, TILE * HEAD_PITCH)>;
var<workgroup> floats: array<f32, max(SIDES * TILE * SCORE_PITCH, TILE * RESULT_PITCH)>;
var<workgroup> shares: array<f32, THREADS>;
var<workgroup> row_notes: array<vec2f, max(TILE, BLOCK)>;
var<private> thread: u32;

#include attention_operands.wgsl

fn set_halves(at: u32, value: vec4f) {
  let rounded = vec4h(nan_past(LARGEST_HALF, value));
  #for i 4
    halves[at + i] = rounded[i];
  #end
}

fn four_floats(at: u32) -> vec4f {
  return vec4f(floats[at], floats[at + 1], floats[at + 2], floats[at + 3]);
}

// The largest or the sum of what the threads of one position have.
fn across_position(share: f32, keep_largest: bool) -> f32 {
  workgroupBarrier();
  shares[thread] = share;
  workgroupBarrier();
  var found = shares[thread / LANES * LANES];
  for (var lane = 1u; lane < LANES; lane++) {
    let other = shares[thread / LANES * LANES + lane];
    found = select(found + other, max(found, other), keep_largest);
  }
  return found;
}

// q or k, and second dO or v.
fn own_vector(second: bool, time: u32, vector: u32) -> vec4f {
  #if PASS == "keys"
    if (second) {
      return v(row_at(time), vector * 4);
    }
    return k(row_at(time), vector * 4);
  #else
    #if PASS == "queries"
      if (second) {
        return g(row_at(time), vector * 4);
      }
    #end
    return q(row_at(time), vector * 4);
  #end
}

fn load_own(second: bool, first: u32) -> Own {
  workgroupBarrier();
  for (var n = thread; n < TILE * VECTORS; n += THREADS) {
    let value = own_vector(second, first + n / VECTORS, n % VECTORS);
    set_halves(n / VECTORS * HEAD_PITCH + n % VECTORS * 4, within_head(value, n % VECTORS));
  }
  workgroupBarrier();
  var own: Own;
  let ours = thread / SUBGROUP * MATRIX_M * HEAD_PITCH;
  #for s int(WIDTH / MATRIX_K)
    own[s] = subgroupMatrixLoad<Left, row_major>(&halves, ours + s * MATRIX_K, HEAD_PITCH);
  #end
  return own;
}

fn stream_in(side: u32, start: u32) {
  #for turn FETCHES
    let n = thread + turn * THREADS;
    if (BLOCK * VECTORS % THREADS == 0 || n < BLOCK * VECTORS) {
      let value = fetch(side == 1, start + n / VECTORS, n % VECTORS);
      set_halves((side * BLOCK + n / VECTORS) * HEAD_PITCH + n % VECTORS * 4, value);
    }
  #end
}

// Every own position's dot product with every position of the block, into `floats`.
fn score(own: Own, side: u32) {
  let ours = (side * TILE + thread / SUBGROUP * MATRIX_M) * SCORE_PITCH;
  #for j int(BLOCK / MATRIX_N)
    var sums = Sums();
    #for s int(WIDTH / MATRIX_K)
      let at = (side * BLOCK + j * MATRIX_N) * HEAD_PITCH + s * MATRIX_K;
      sums = subgroupMatrixMultiplyAccumulate(own[s], subgroupMatrixLoad<Right, col_major>(&halves, at, HEAD_PITCH), sums);
    #end
    subgroupMatrixStore<row_major>(&floats, ours + j * MATRIX_N, sums, SCORE_PITCH);
  #end
}

// Adds the block's vectors of one side, each times its weight.
fn gather(results: ptr<function, Results>, side: u32) {
  let ours = WEIGHTS + (side % SIDES * TILE + thread / SUBGROUP * MATRIX_M) * WEIGHT_PITCH;
  #for s int(BLOCK / MATRIX_K)
    let weights = subgroupMatrixLoad<Left, row_major>(&halves, ours + s * MATRIX_K, WEIGHT_PITCH);
    #for j int(WIDTH / MATRIX_N)
      let at = (side * BLOCK + s * MATRIX_K) * HEAD_PITCH + j * MATRIX_N;
      let vectors = subgroupMatrixLoad<Right, row_major>(&halves, at, HEAD_PITCH);
      (*results)[j] = subgroupMatrixMultiplyAccumulate(weights, vectors, (*results)[j]);
    #end
  #end
}

fn put_results(results: Results, first: u32, second: bool) {
  workgroupBarrier();
  let ours = thread / SUBGROUP * MATRIX_M * RESULT_PITCH;
  #for j int(WIDTH / MATRIX_N)
    subgroupMatrixStore<row_major>(&floats, ours + j * MATRIX_N, results[j], RESULT_PITCH);
  #end
  workgroupBarrier();
  for (var n = thread; n < TILE * VECTORS; n += THREADS) {
    let position = n / VECTORS;
    let column = n % VECTORS * 4;
    if (first + position < TIME && column < SIZE) {
      let value = four_floats(position * RESULT_PITCH + column);
      if (second) {
        put_side(row_at(first + position), column, value);
      } else {
        put(row_at(first + position), column, value * select(SCALE, 1.0 / row_notes[position].y, IS_FORWARD));
      }
    }
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
  let number = group_number(group);
  if (number >= TILES * BATCH * HEADS) {
    return;
  }
  thread = index;
  head = number % HEADS;
  batch = number / HEADS % BATCH;
  // The tiles with the most work go first. Blocks that lie wholly in the future are skipped.
  #if PASS == "keys"
    let first = number / HEADS / BATCH * TILE;
    let span = vec2u(first / BLOCK * BLOCK, TIME);
  #else
    let first = (TILES - 1 - number / HEADS / BATCH) * TILE;
    let span = vec2u(0, min(first + TILE, TIME));
  #end
  let position = thread / LANES;
  let lane = thread % LANES;
  let mine = vec4u(first + position);
  let own = load_own(false, first);
  var results: Results;

  #if PASS == "forward"
    var top = LOWEST;
    for (var start = span.x; start < span.y; start += BLOCK) {
      workgroupBarrier();
      stream_in(0, start);
      workgroupBarrier();
      score(own, 0);
      workgroupBarrier();
      for (var column = lane * 4; column < BLOCK; column += LANES * 4) {
        let scores = four_floats(position * SCORE_PITCH + column) * SCALE;
        top = max(top, largest(select(vec4f(LOWEST), scores, start + column + FOUR <= mine)));
      }
    }
    let normaliser = vec4f(across_position(top, true));
    var sum = 0.0;
  #else
    let own_second = load_own(true, first);
  #end
  #if PASS == "queries"
    var share = 0.0;
    for (var vector = lane; vector < VECTORS; vector += LANES) {
      share += total(within_head(g(row_at(mine.x), vector * 4) * y(row_at(mine.x), vector * 4), vector));
    }
    let expected = vec4f(across_position(share, false)); // dO . O
    let normaliser = notes(row_at(mine.x), 0).xxxx;
  #end
  #if PASS == "keys"
    var results_second: Results; // dV
  #end

  for (var start = span.x; start < span.y; start += BLOCK) {
    workgroupBarrier();
    stream_in(0, start);
    stream_in(1, start);
    #if PASS == "keys"
      if (thread < BLOCK) {
        row_notes[thread] = notes(row_at(start + thread), 0).xy;
      }
    #end
    workgroupBarrier();
    score(own, 0);
    #if PASS != "forward"
      score(own_second, 1);
    #end
    workgroupBarrier();

    for (var column = lane * 4; column < BLOCK; column += LANES * 4) {
      let others = start + column + FOUR;
      #if PASS == "keys"
        let visible = (mine <= others) & (others < vec4u(TIME));
        let keep = kept(others, mine);
        let both = transpose(mat4x2f(row_notes[column], row_notes[column + 1], row_notes[column + 2], row_notes[column + 3]));
        let normaliser = both[0];
        let expected = both[1];
      #else
        let visible = others <= mine;
        let keep = kept(mine, others);
      #end
      let weight = select(vec4f(), exp(four_floats(position * SCORE_PITCH + column) * SCALE - normaliser), visible);
      let at = WEIGHTS + position * WEIGHT_PITCH + column;
      #if PASS == "forward"
        sum += total(weight);
        set_halves(at, weight * keep);
      #else
        set_halves(at, weight * (four_floats((TILE + position) * SCORE_PITCH + column) * keep - expected));
      #end
      #if PASS == "keys"
        set_halves(at + TILE * WEIGHT_PITCH, weight * keep);
      #end
    }
    workgroupBarrier();

    gather(&results, u32(IS_FORWARD));
    #if PASS == "keys"
      gather(&results_second, 1);
    #end
  }

  #if PASS == "forward"
    sum = across_position(sum, false);
    if (lane == 0) {
      row_notes[position].y = sum;
    }
  #end
  put_results(results, first, false);
  #if PASS == "keys"
    put_results(results_second, first, true);
  #else
    if (lane == 0 && mine.x < TIME) {
      #if PASS == "forward"
        put_side(row_at(mine.x), 0, normaliser + log(sum));
      #else
        put_side(row_at(mine.x), 0, vec2f(normaliser.x, expected.x).xyxy);
      #end
    }
  #end
}
