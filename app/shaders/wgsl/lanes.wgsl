// LANES threads, STRIDE apart, share one sum or maximum. Every one of them gets the same result.
// The first SHUFFLES halvings stay inside a subgroup; the rest go through workgroup memory, two to a round.

#if ROUNDS
var<workgroup> exchange: array<vec4f, THREADS>;
#end

fn merge(a: vec4f, b: vec4f, keep_largest: bool) -> vec4f {
  return select(a + b, max(a, b), keep_largest);
}

fn across_lanes(value: vec4f, thread: u32, keep_largest: bool) -> vec4f {
  var v = value;
  #for n SHUFFLES
    v = merge(v, subgroupShuffleXor(v, STRIDE << n), keep_largest);
  #end
  #for n ROUNDS
    const apart = STRIDE << (SHUFFLES + 2 * n);
    exchange[thread] = v;
    workgroupBarrier();
    v = merge(v, exchange[thread ^ apart], keep_largest);
    #if 2 << (SHUFFLES + 2 * n) < LANES
      v = merge(v, merge(exchange[thread ^ (2 * apart)], exchange[thread ^ (3 * apart)], keep_largest), keep_largest);
    #end
    workgroupBarrier();
  #end
  return v;
}
