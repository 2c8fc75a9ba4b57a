// Draws one id from each row of COLUMNS probabilities. A workgroup takes a row, and each thread TURNS vectors of it.
#include lanes.wgsl

var<workgroup> shares: array<f32, THREADS>;

fn at_least(row: u32, column: u32, bar: f32) -> vec4f {
  let value = probabilities(row, column);
  return select(vec4f(), value, (value >= vec4f(bar)) & (column + FOUR < vec4u(COLUMNS)));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let row = group_number(group);
  let options = settings(row, 0); // top-k, top-p, the random number
  let first = thread * TURNS * 4;

  // Positive floats sort as their bits do, so the highest bar that enough ids pass is found two bits a round.
  var bits = 0u;
  if (options.x <= 1.0) {
    var tops = vec4f();
    for (var turn = 0u; turn < TURNS; turn++) {
      tops = max(tops, at_least(row, (turn * THREADS + thread) * 4, 0.0));
    }
    bits = bitcast<u32>(across_lanes(vec4f(largest(tops)), thread, true).x);
  } else if (options.x < f32(COLUMNS) || options.y < 1.0) {
    for (var settled = 0u; settled < 30; settled += 2) {
      let higher = vec4u(bits) | (FOUR << vec4u(28 - settled));
      let bars = bitcast<vec4f>(higher);
      var counts = vec4f();
      var masses = vec4f();
      for (var turn = 0u; turn < TURNS; turn++) {
        let four = at_least(row, (turn * THREADS + thread) * 4, 0.0);
        #for n 4
          let passes = vec4f(vec4f(four[n]) >= bars);
          counts += passes * sign(four[n]);
          masses += passes * four[n];
        #end
      }
      counts = across_lanes(counts, thread, false);
      masses = across_lanes(masses, thread, false);
      #for n 3
        let enough = counts[n + 1] >= options.x || (options.y < 1.0 && masses[n + 1] >= options.y);
        bits = select(bits, higher[n + 1], enough && counts[n + 1] > 0.0);
      #end
    }
  }
  let bar = bitcast<f32>(bits);

  var share = 0.0;
  for (var turn = 0u; turn < TURNS; turn++) {
    share += total(at_least(row, first + turn * 4, bar));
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
    let kept = at_least(row, first + turn * 4, bar);
    #for n 4
      chosen = select(chosen, first + turn * 4 + n, kept[n] > 0.0 && before <= options.z * whole);
      before += kept[n];
    #end
  }
  let id = across_lanes(vec4f(f32(chosen)), thread, true);
  if (thread == 0) {
    put(row, 0, id);
  }
}
