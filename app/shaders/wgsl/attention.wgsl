// Causal attention that never stores its TIME x TIME weights. PASS is one of three:
//   "forward"  online softmax; gives the result, and each query's log-sum-exp
//   "queries"  gives dQ, and each query's (log-sum-exp, dO . O)
//   "keys"     gives dK and dV
// A thread holds ROWS positions of its own in registers (queries, or keys in the last pass), and LANES threads
// share each, SLICES vectors apiece. The other side streams past, BLOCK positions at a time and four to a step.
#include lanes.wgsl

const SLOTS = THREADS / LANES;
const TILE = SLOTS * ROWS;
const TILES = (TIME + TILE - 1) / TILE;
const VECTORS = SLICES * LANES;
alias Held = array<vec4f, ROWS * SLICES>;

#include attention_operands.wgsl

#if SHARED
  var<workgroup> passing: array<vec4f, 2 * BLOCK * VECTORS>;
  #if PASS == "keys"
    var<workgroup> passing_notes: array<vec2f, BLOCK>;
  #end
#end

fn streamed(second: bool, start: u32, n: u32, vector: u32) -> vec4f {
  #if SHARED
    return passing[(u32(second) * BLOCK + n) * VECTORS + vector];
  #else
    return fetch(second, start + n, vector);
  #end
}

fn add_dot(sum: f32, a: vec4f, b: vec4f) -> f32 {
  return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let number = group_number(group);
  if (number >= TILES * BATCH * HEADS) {
    return;
  }
  head = number % HEADS;
  batch = number / HEADS % BATCH;
  // The tiles with the most work go first. Blocks that lie wholly in the future are skipped.
  #if PASS == "keys"
    let tile = number / HEADS / BATCH;
    let blocks = vec2u(tile * TILE / BLOCK, (TIME + BLOCK - 1) / BLOCK);
  #else
    let tile = TILES - 1 - number / HEADS / BATCH;
    let blocks = vec2u(0, (min((tile + 1) * TILE, TIME) + BLOCK - 1) / BLOCK);
  #end
  let lane = thread / STRIDE % LANES;
  let first = tile * TILE + (thread / (STRIDE * LANES) * STRIDE + thread % STRIDE) * ROWS;

  var own: Held; // q or k, scaled
  var own_second: Held; // dO or v
  var result: Held;
  var result_second: Held; // dV
  var notes_held: array<vec2f, ROWS>; // forward: (largest score, sum of weights); then (log-sum-exp, dO . O)
  #for r ROWS
    let row = row_at(first + r);
    var expected = 0.0;
    #for s SLICES
      let vector = lane + s * LANES;
      #if PASS == "keys"
        own[r * SLICES + s] = within_head(k(row, vector * 4), vector) * SCALE;
        own_second[r * SLICES + s] = within_head(v(row, vector * 4), vector);
      #else
        own[r * SLICES + s] = within_head(q(row, vector * 4), vector) * SCALE;
      #end
      #if PASS == "queries"
        own_second[r * SLICES + s] = within_head(g(row, vector * 4), vector);
        expected = add_dot(expected, own_second[r * SLICES + s], within_head(y(row, vector * 4), vector));
      #end
    #end
    #if PASS == "queries"
      notes_held[r] = vec2f(notes(row, 0).x, across_lanes(vec4f(expected), thread, false).x);
    #else
      notes_held[r] = vec2f(LOWEST, 0.0);
    #end
  #end

  for (var block = blocks.x; block < blocks.y; block++) {
    let start = block * BLOCK;
    #if SHARED
      workgroupBarrier();
      #for n FETCHES
        let at = thread + n * THREADS;
        if (BLOCK * VECTORS % THREADS == 0 || at < BLOCK * VECTORS) {
          passing[at] = fetch(false, start + at / VECTORS, at % VECTORS);
          passing[BLOCK * VECTORS + at] = fetch(true, start + at / VECTORS, at % VECTORS);
        }
      #end
      #if PASS == "keys"
        if (thread < BLOCK) {
          passing_notes[thread] = notes(row_at(start + thread), 0).xy;
        }
      #end
      workgroupBarrier();
    #end

    for (var quad = 0u; quad < BLOCK / 4; quad++) {
      let others = start + quad * 4 + FOUR;
      var scores = array<vec4f, ROWS>();
      var pulls = array<vec4f, ROWS>(); // dO . v, and then the scores' gradients
      #for n 4
        #for s SLICES
          let other = streamed(false, start, quad * 4 + n, lane + s * LANES);
          #for r ROWS
            scores[r][n] = add_dot(scores[r][n], own[r * SLICES + s], other);
          #end
          #if PASS != "forward"
            let second = streamed(true, start, quad * 4 + n, lane + s * LANES);
            #for r ROWS
              pulls[r][n] = add_dot(pulls[r][n], own_second[r * SLICES + s], second);
            #end
          #end
        #end
      #end

      #if PASS == "keys"
        var normaliser: vec4f;
        var expected: vec4f;
        #for n 4
          #if SHARED
            let note = passing_notes[quad * 4 + n];
          #else
            let note = notes(row_at(others[n]), 0);
          #end
          normaliser[n] = note.x;
          expected[n] = note.y;
        #end
      #end

      var weights: array<vec4f, ROWS>;
      #for r ROWS
        let mine = vec4u(first + r);
        let score = across_lanes(scores[r], thread, false);
        #if PASS == "keys"
          let visible = (mine <= others) & (others < vec4u(TIME));
          let keep = kept(others, mine);
        #else
          let visible = others <= mine;
          let keep = kept(mine, others);
          let normaliser = notes_held[r].x;
          let expected = notes_held[r].y;
        #end
        #if PASS == "forward"
          let top = max(normaliser, largest(select(vec4f(LOWEST), score, visible)));
          let weight = select(vec4f(), exp(score - top), visible);
          let shrink = exp(max(normaliser - top, -100.0));
          notes_held[r] = vec2f(top, expected * shrink + total(weight));
          #for s SLICES
            result[r * SLICES + s] *= shrink;
          #end
        #else
          let weight = select(vec4f(), exp(score - normaliser), visible);
          pulls[r] = weight * (across_lanes(pulls[r], thread, false) * keep - expected);
        #end
        weights[r] = weight * keep;
      #end

      #for n 4
        #for s SLICES
          let other = streamed(IS_FORWARD, start, quad * 4 + n, lane + s * LANES);
          #if PASS == "keys"
            let second = streamed(true, start, quad * 4 + n, lane + s * LANES);
          #end
          #for r ROWS
            const at = r * SLICES + s;
            #if PASS == "forward"
              result[at] = fma(vec4f(weights[r][n]), other, result[at]);
            #else
              result[at] = fma(vec4f(pulls[r][n]), other, result[at]);
            #end
            #if PASS == "keys"
              result_second[at] = fma(vec4f(weights[r][n]), second, result_second[at]);
            #end
          #end
        #end
      #end
    }
  }

  #for r ROWS
    if (first + r < TIME) {
      let row = row_at(first + r);
      #for s SLICES
        let column = (lane + s * LANES) * 4;
        if (column < SIZE) {
          put(row, column, result[r * SLICES + s] * select(SCALE, 1.0 / notes_held[r].y, IS_FORWARD));
          #if PASS == "keys"
            put_side(row, column, result_second[r * SLICES + s]);
          #end
        }
      #end
      if (lane == 0) {
        #if PASS == "forward"
          put_side(row, 0, vec4f(notes_held[r].x + log(notes_held[r].y)));
        #end
        #if PASS == "queries"
          put_side(row, 0, notes_held[r].xyxy);
        #end
      }
    }
  #end
}
