// The gradient of an embedding lookup. There are no float atomics, so each thread owns SLICES vectors of the
// table and looks through one stretch of the ids for its row. The stretches are added up afterwards.

const LANES = (COLUMNS + 3) / 4 / SLICES; // threads in a row

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let place = group_number(group) * THREADS + thread;
  let column = place % LANES * 4;
  let row = place / LANES % ROWS;
  let part = place / LANES / ROWS;
  if (part >= PARTS) {
    return;
  }
  var sums: array<vec4f, SLICES>;
  for (var turn = 0u; turn < STRETCH / 16; turn++) {
    let first = part * STRETCH + turn * 16;
    var found = 0u;
    #for n 4
      let hits = (ids(0, first + 4 * n) == vec4f(f32(row))) & (first + 4 * n + FOUR < vec4u(COUNT));
      found |= dot(vec4u(hits), vec4u(1, 2, 4, 8)) << (4 * n);
    #end
    for (; found != 0; found &= found - 1) {
      #for s SLICES
        sums[s] += values(first + firstTrailingBit(found), column + s * LANES * 4);
      #end
    }
  }
  #for s SLICES
    put(part * ROWS + row, column + s * LANES * 4, sums[s]);
  #end
}
