// The sum or maximum down each column of OUTER matrices, each LENGTH x COLUMNS.
// A workgroup takes STRIDE vectors of columns, and LANES threads share each.
#include lanes.wgsl

const VECTORS = (COLUMNS + 3) / 4;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let place = group_number(group) * STRIDE + thread % STRIDE;
  let outer = place / VECTORS;
  let column = place % VECTORS * 4;
  let lane = thread / STRIDE;
  let nothing = vec4f(select(0.0, LOWEST, KEEP_LARGEST));
  var result = nothing;
  #for turn TURNS
    let row = lane + turn * LANES;
    let value = select(nothing, x(outer * LENGTH + row, column), LENGTH % LANES == 0 || row < LENGTH);
    result = merge(result, value, KEEP_LARGEST);
  #end
  result = across_lanes(result, thread, KEEP_LARGEST);
  if (lane == 0 && outer < OUTER) {
    put(outer, column, result);
  }
}
