// What every kernel may use. Python adds the constants above this, and the kernel's reads and writes below:
//   fn NAME(row, column) -> vec4f       four neighbours from an input; column is a multiple of 4
//   fn put(row, column, value: vec4f)   runs the fused ops that follow, and stores what is needed

const LOWEST = -3.0e38;
const FOUR = vec4u(0, 1, 2, 3);

// A long launch is folded into two dimensions.
fn group_number(group: vec3u) -> u32 {
  return group.y * GROUPS_ACROSS + group.x;
}

fn total(v: vec4f) -> f32 {
  return (v.x + v.y) + (v.z + v.w);
}

fn largest(v: vec4f) -> f32 {
  return max(max(v.x, v.y), max(v.z, v.w));
}

// Turns two pairs by the angles whose cosines and sines are given.
fn rotate(x: vec4f, turns: vec4f, direction: f32) -> vec4f {
  return x * turns.xxzz + x.yxwz * turns.yyww * vec4f(-1, 1, -1, 1) * direction;
}

// The hash behind random numbers; the same on every back end.
fn mix_bits(bits: vec4u) -> vec4u {
  var x = (bits ^ (bits >> vec4u(16))) * 0x7feb352du;
  x = (x ^ (x >> vec4u(15))) * 0x846ca68bu;
  return x ^ (x >> vec4u(16));
}

fn random_stream(key: vec4f, draw: u32) -> u32 {
  return mix_bits(mix_bits(mix_bits(vec4u(u32(key.x))) + u32(key.y)) + draw).x;
}

fn random(stream: u32, index: vec4u) -> vec4f {
  return vec4f(mix_bits(index + stream) >> vec4u(8)) / 16777216.0;
}

// A number too large for f16 need not become infinity: some GPUs give the largest f16, and training would never
// notice. So an overflow is written as NaN by hand, in the bits, which no compiler may reason away.
const LARGEST_HALF = 65504.0;

fn nan_past(limit: f32, v: vec4f) -> vec4f {
  let bits = bitcast<vec4u>(v);
  let past = (bits & vec4u(0x7fffffffu)) > vec4u(bitcast<u32>(limit));
  return bitcast<vec4f>(bits | select(vec4u(), vec4u(0x7fc00000u), past));
}

fn pack_halves(v: vec4f) -> vec2u {
  let fits = all(abs(v) <= vec4f(LARGEST_HALF));
  return select(vec2u(0x7e007e00u), vec2u(pack2x16float(v.xy), pack2x16float(v.zw)), fits);
}

fn unpack_halves(bits: vec2u) -> vec4f {
  return vec4f(unpack2x16float(bits.x), unpack2x16float(bits.y));
}
