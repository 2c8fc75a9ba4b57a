// Draws one id from COLUMNS probabilities, in one workgroup. Each thread takes TURNS vectors in a row.
#include lanes.wgsl

var<workgroup> shares: array<f32, THREADS>;

fn at_least(column: u32, bar: f32) -> vec4f {
  let value = chances(0, column);
  return select(vec4f(), value, (value >= vec4f(bar)) & (column + FOUR < vec4u(COLUMNS)));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
  let options = settings(0, 0); // top-k, top-p, the random number
  let first = thread * TURNS * 4;

  // Positive floats sort as their bits do, so the highest bar that enough ids pass is found bit by bit.
  var bits = 0u;
  if (options.x < f32(COLUMNS) || options.y < 1.0) {
    for (var n = 0u; n < 30; n++) {
      let higher = bits | (0x20000000u >> n);
      var passed = vec4f();
      for (var turn = 0u; turn < TURNS; turn++) {
        let kept = at_least(first + turn * 4, bitcast<f32>(higher));
        passed += vec4f(total(sign(kept)), total(kept), 0.0, 0.0);
      }
      passed = across_lanes(passed, thread, false);
      let enough = passed.x >= options.x || (options.y < 1.0 && passed.y >= options.y);
      bits = select(bits, higher, enough && passed.x > 0.0);
    }
  }
  let bar = bitcast<f32>(bits);

  var share = 0.0;
  for (var turn = 0u; turn < TURNS; turn++) {
    share += total(at_least(first + turn * 4, bar));
  }
  shares[thread] = share;
  workgroupBarrier();
  var before = 0.0;
  var whole = 0.0;
  for (var other = 0u; other < THREADS; other++) {
    before = select(before, whole, other == thread);
    whole += shares[other];
  }

  var chosen = 0u;
  for (var turn = 0u; turn < TURNS; turn++) {
    let kept = at_least(first + turn * 4, bar);
    #for n 4
      chosen = select(chosen, first + turn * 4 + n, kept[n] > 0.0 && before <= options.z * whole);
      before += kept[n];
    #end
  }
  let id = across_lanes(vec4f(f32(chosen)), thread, true);
  if (thread == 0) {
    put(0, 0, id);
  }
}
