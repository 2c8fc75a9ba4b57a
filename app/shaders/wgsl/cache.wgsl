// Attention for COUNT new tokens in each of ROWS texts, whose earlier keys and values are in a store of CAPACITY
// positions. The new ones are written there too, where no thread of this dispatch reads.
// LANES threads share SLICES vectors of one result. Each takes every LANES-th position, by online softmax.
#include lanes.wgsl

const PARTS = VECTORS / SLICES;
const QUERIES = ROWS * COUNT * HEADS;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let place = group_number(group) * STRIDE + thread % STRIDE;
  let lane = thread / STRIDE;
  let query = min(place / PARTS, QUERIES - 1);
  let first = place % PARTS * SLICES * 4;
  let head = query % HEADS / (HEADS / KEY_HEADS);
  let token = query / HEADS % COUNT;
  let row = query / HEADS / COUNT;
  let begin = min(u32(start(row, 0).x), CAPACITY - COUNT);
  var asked: array<vec4f, VECTORS>;
  #for n VECTORS
    asked[n] = q(query, n * 4) * SCALE;
  #end

  var top = LOWEST;
  var sum = 0.0;
  var mixed: array<vec4f, SLICES>;
  var time = lane;
  #for fresh 2
    for (; time < begin + fresh * (token + 1); time += LANES) {
      var products = vec4f();
      #if fresh
        let at = (row * COUNT + time - begin) * KEY_HEADS + head;
        #for n VECTORS
          products += asked[n] * k(at, n * 4);
        #end
      #else
        let at = (row * CAPACITY + time) * 2 * KEY_HEADS + head;
        #for n VECTORS
          products += asked[n] * store(at, n * 4);
        #end
      #end
      let score = total(products);
      let higher = max(top, score);
      let fade = exp(top - higher);
      let weight = exp(score - higher);
      top = higher;
      sum = sum * fade + weight;
      #for n SLICES
        #if fresh
          mixed[n] = mixed[n] * fade + weight * v(at, first + n * 4);
        #else
          mixed[n] = mixed[n] * fade + weight * store(at + KEY_HEADS, first + n * 4);
        #end
      #end
    }
  #end

  let fade = exp(top - across_lanes(vec4f(top), thread, true).x);
  sum = across_lanes(vec4f(sum * fade), thread, false).x;
  #for n SLICES
    mixed[n] = across_lanes(mixed[n] * fade, thread, false);
  #end
  if (lane != 0 || place / PARTS >= QUERIES) {
    return;
  }
  #for n SLICES
    put(query, first + n * 4, mixed[n] / sum);
  #end
  if (query % (HEADS / KEY_HEADS) == 0) {
    let at = (row * COUNT + token) * KEY_HEADS + head;
    let kept = (row * CAPACITY + begin + token) * 2 * KEY_HEADS + head;
    for (var column = first; column < first + SLICES * 4; column += 4) {
      put_side(kept, column, k(at, column));
      put_side(kept + KEY_HEADS, column, v(at, column));
    }
  }
}
