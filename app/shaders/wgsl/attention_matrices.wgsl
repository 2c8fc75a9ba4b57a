// attention.wgsl's three passes on subgroup matrices: products of f16, summed in f32.
//
// Each of four teams of SUBGROUP threads holds MATRIX_M positions of its own (queries, or keys in the last pass), and
// the other side streams past, BLOCK positions at a time. Threads cannot reach into a matrix, so scores go through
// workgroup memory, where LANES threads share each position. For the same reason a sum cannot be rescaled as a larger
// score turns up. So the forward pass takes each query's largest score to be near 0, and goes round again if one is not.

#include matrices.wgsl

alias Own = array<Left, WIDTH / MATRIX_K>;
alias Results = array<Sums, WIDTH / MATRIX_N>;
alias Share = array<Cell, FETCHES>; // what one thread fetches of one side of a block
alias Scores = array<vec4f, 2 * EIGHTS>; // one thread's, of one position

const TILE = 4 * MATRIX_M;
const TILES = (TIME + TILE - 1) / TILE;
const LANES = THREADS / TILE;
const VECTORS = WIDTH / 4; // WIDTH is SIZE, padded to whole matrices
const LINE = WIDTH / 8;
const SIDES = select(1u, 2u, IS_KEYS); // of weights
const LOWEST_TOP = -6.0; // f16 still holds the weights that count beside exp of this
const HEAD_PITCH = LINE + 1;
const WEIGHT_PITCH = BLOCK / 8 + 1;
const SCORE_PITCH = BLOCK / 4 + 1;
const RESULT_PITCH = VECTORS + 1;
const SCORES = 2 * BLOCK * HEAD_PITCH; // where they begin, and then the weights. The block's vectors come before
var<workgroup> cells: array<Cell, max(SCORES + TILE * max(SCORE_PITCH, SIDES * WEIGHT_PITCH), TILE * RESULT_PITCH)>;
var<workgroup> row_notes: array<vec2f, max(TILE, BLOCK)>;
var<workgroup> too_far: atomic<u32>;
var<private> thread: u32;

#include attention_operands.wgsl

fn rounded(first: vec4f, second: vec4f) -> Cell {
  return cell_of(vec4h(nan_past(LARGEST_HALF, first)), vec4h(nan_past(LARGEST_HALF, second)));
}

// The largest or the sum of what the threads of one position have.
fn across_position(share: f32, keep_largest: bool) -> f32 {
  workgroupBarrier();
  cells[thread] = Cell(bitcast<u32>(share));
  workgroupBarrier();
  var found = bitcast<f32>(cells[thread % TILE].x);
  for (var lane = 1u; lane < LANES; lane++) {
    let other = bitcast<f32>(cells[thread % TILE + lane * TILE].x);
    found = select(found + other, max(found, other), keep_largest);
  }
  return found;
}

// q or k, and second dO or v.
fn own_vector(second: bool, time: u32, vector: u32) -> vec4f {
  #if PASS == "keys"
    if (second) {
      return within_head(v(row_at(time), vector * 4), vector);
    }
    return within_head(k(row_at(time), vector * 4), vector);
  #else
    #if PASS == "queries"
      if (second) {
        return within_head(g(row_at(time), vector * 4), vector);
      }
    #end
    return within_head(q(row_at(time), vector * 4), vector);
  #end
}

fn load_own(second: bool, first: u32) -> Own {
  workgroupBarrier();
  #for turn OWN_FETCHES
    let n = thread + turn * THREADS;
    if (TILE * LINE % THREADS == 0 || n < TILE * LINE) {
      let time = first + n / LINE;
      cells[n + n / LINE] = rounded(own_vector(second, time, n % LINE * 2), own_vector(second, time, n % LINE * 2 + 1));
    }
  #end
  workgroupBarrier();
  var own: Own;
  let ours = thread / SUBGROUP * MATRIX_M * HEAD_PITCH;
  #for s int(WIDTH / MATRIX_K)
    own[s] = subgroupMatrixLoad<Left, row_major>(&cells, ours + s * MATRIX_K / 8, HEAD_PITCH);
  #end
  return own;
}

// A block is fetched while the one before it is at work.
fn fetch_share(side: u32, start: u32) -> Share {
  var share: Share;
  #for turn FETCHES
    let n = thread + turn * THREADS;
    let time = start + n / LINE;
    share[turn] = rounded(fetch(side == 1, time, n % LINE * 2), fetch(side == 1, time, n % LINE * 2 + 1));
  #end
  return share;
}

fn stream_in(side: u32, share: Share) {
  #for turn FETCHES
    let n = thread + turn * THREADS;
    if (BLOCK * LINE % THREADS == 0 || n < BLOCK * LINE) {
      cells[side * BLOCK * HEAD_PITCH + n + n / LINE] = share[turn];
    }
  #end
}

// Every own position's dot product with every position of the block.
fn scored(own: Own, side: u32) -> Scores {
  let ours = SCORES + thread / SUBGROUP * MATRIX_M * SCORE_PITCH;
  #for j int(BLOCK / MATRIX_N)
    var sums = Sums();
    #for s int(WIDTH / MATRIX_K)
      let at = (side * BLOCK + j * MATRIX_N) * HEAD_PITCH + s * MATRIX_K / 8;
      sums = subgroupMatrixMultiplyAccumulate(own[s], subgroupMatrixLoad<Right, col_major>(&cells, at, HEAD_PITCH), sums);
    #end
    subgroupMatrixStore<row_major>(&cells, ours + j * MATRIX_N / 4, sums, SCORE_PITCH);
  #end
  workgroupBarrier();
  var scores: Scores;
  #for n 2 * EIGHTS
    let quad = min(thread / TILE * 2 * EIGHTS + n, BLOCK / 4 - 1);
    scores[n] = bitcast<vec4f>(cells[SCORES + thread % TILE * SCORE_PITCH + quad]);
  #end
  workgroupBarrier();
  return scores;
}

// Adds the block's vectors of one side, each times its weight.
fn gathered(before: Results, side: u32) -> Results {
  var results = before;
  let ours = SCORES + (side % SIDES * TILE + thread / SUBGROUP * MATRIX_M) * WEIGHT_PITCH;
  #for s int(BLOCK / MATRIX_K)
    let weights = subgroupMatrixLoad<Left, row_major>(&cells, ours + s * MATRIX_K / 8, WEIGHT_PITCH);
    #for j int(WIDTH / MATRIX_N)
      let at = (side * BLOCK + s * MATRIX_K) * HEAD_PITCH + j * MATRIX_N / 8;
      let vectors = subgroupMatrixLoad<Right, row_major>(&cells, at, HEAD_PITCH);
      results[j] = subgroupMatrixMultiplyAccumulate(weights, vectors, results[j]);
    #end
  #end
  return results;
}

fn put_results(results: Results, first: u32, second: bool) {
  workgroupBarrier();
  let ours = thread / SUBGROUP * MATRIX_M * RESULT_PITCH;
  #for j int(WIDTH / MATRIX_N)
    subgroupMatrixStore<row_major>(&cells, ours + j * MATRIX_N / 4, results[j], RESULT_PITCH);
  #end
  workgroupBarrier();
  #for turn 2 * OWN_FETCHES
    let n = thread + turn * THREADS;
    let position = n / VECTORS;
    let column = n % VECTORS * 4;
    if (position < TILE && first + position < TIME && column < SIZE) {
      let value = bitcast<vec4f>(cells[n + position]);
      if (second) {
        put_side(row_at(first + position), column, value);
      } else {
        put(row_at(first + position), column, value * select(SCALE, 1.0 / row_notes[position].y, IS_FORWARD));
      }
    }
  #end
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
  let position = thread % TILE;
  let lane = thread / TILE;
  let mine = vec4u(first + position);
  var next = fetch_share(0, span.x);
  var next_second = fetch_share(1, span.x);
  let own = load_own(false, first);
  var results: Results;

  #if PASS == "forward"
    var normaliser = 0.0;
    var top = LOWEST;
    var sum = 0.0;
  #else
    let own_second = load_own(true, first);
  #end
  #if PASS == "queries"
    var share = 0.0;
    #for turn 2 * OWN_FETCHES
      let vector = lane * 2 * OWN_FETCHES + turn;
      share += select(0.0, dot(g(row_at(mine.x), vector * 4), y(row_at(mine.x), vector * 4)), vector * 4 < SIZE);
    #end
    let expected = across_position(share, false); // dO . O
    let normaliser = notes(row_at(mine.x), 0).x;
  #end
  #if PASS == "keys"
    var results_second: Results; // dV
    var next_note = notes(row_at(span.x + thread % BLOCK), 0).xy;
  #end

  for (var attempt = 0u; ; attempt++) {
    for (var start = span.x; start < span.y; start += BLOCK) {
      workgroupBarrier();
      stream_in(0, next);
      stream_in(1, next_second);
      let following = select(span.x, start + BLOCK, start + BLOCK < span.y);
      #if PASS == "keys"
        if (thread < BLOCK) {
          row_notes[thread] = next_note;
        }
        next_note = notes(row_at(following + thread % BLOCK), 0).xy;
      #end
      workgroupBarrier();
      next = fetch_share(0, following);
      next_second = fetch_share(1, following);
      var weights = scored(own, 0);
      #if PASS != "forward"
        var pulls = scored(own_second, 1); // dO . v, and then the scores' gradients
      #end

      #for n 2 * EIGHTS
        let column = (lane * 2 * EIGHTS + n) * 4;
        let others = start + column + FOUR;
        let score = weights[n] * SCALE;
        #if PASS == "keys"
          let visible = (mine <= others) & (others < vec4u(TIME));
          let keep = kept(others, mine);
          let at = column % BLOCK;
          let both = transpose(mat4x2f(row_notes[at], row_notes[at + 1], row_notes[at + 2], row_notes[at + 3]));
          let normaliser = both[0];
          let expected = both[1];
        #else
          let visible = (others <= mine) & vec4<bool>(LANES * EIGHTS * 8 == BLOCK || column < BLOCK);
          let keep = kept(mine, others);
        #end
        let weight = select(vec4f(), exp(score - normaliser), visible);
        #if PASS == "forward"
          top = max(top, largest(select(vec4f(LOWEST), score, visible)));
          sum += total(weight);
        #else
          pulls[n] = weight * (pulls[n] * keep - expected);
        #end
        weights[n] = weight * keep;
      #end
      #for n EIGHTS
        let at = SCORES + position * WEIGHT_PITCH + lane * EIGHTS + n;
        if (LANES * EIGHTS * 8 == BLOCK || (lane * EIGHTS + n) * 8 < BLOCK) {
          #if PASS != "queries"
            cells[at + (SIDES - 1) * TILE * WEIGHT_PITCH] = cell_of(vec4h(weights[2 * n]), vec4h(weights[2 * n + 1]));
          #end
          #if PASS != "forward"
            cells[at] = rounded(pulls[2 * n], pulls[2 * n + 1]);
          #end
        }
      #end
      workgroupBarrier();

      results = gathered(results, u32(IS_FORWARD));
      #if PASS == "keys"
        results_second = gathered(results_second, 1);
      #end
    }

    #if PASS == "forward"
      top = across_position(top, true);
      if (top < LOWEST_TOP || exp(min(top, 80.0)) > (1.0 - RATE) * LARGEST_HALF / 2) {
        atomicStore(&too_far, 1);
      }
      if (attempt == 1 || workgroupUniformLoad(&too_far) == 0) {
        break;
      }
      normaliser = top;
      sum = 0.0;
      results = Results();
    #else
      break;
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
        put_side(row_at(mine.x), 0, vec4f(normaliser + log(sum)));
      #else
        put_side(row_at(mine.x), 0, vec2f(normaliser, expected).xyxy);
      #end
    }
  #end
}
