// What every shader may use. Python adds the constants, a function that reads each input, and `main`, which calls
//   void compute(stack, block, texel, out vec4 made[PLANES])    one texel of PLANES rows of one matrix of the result
// and then runs the fused ops that follow. A texel is four neighbours in a row.

precision highp float;
precision highp int;

const float LOWEST = -3.0e38;
const ivec4 FOUR = ivec4(0, 1, 2, 3);

float total(vec4 v) {
  return (v.x + v.y) + (v.z + v.w);
}

float largest(vec4 v) {
  return max(max(v.x, v.y), max(v.z, v.w));
}

// Turns two pairs by the angles whose cosines and sines are given.
vec4 rotate(vec4 x, vec4 turns, float direction) {
  return x * turns.xxzz + x.yxwz * turns.yyww * vec4(-1.0, 1.0, -1.0, 1.0) * direction;
}

// A texture of halves may cut digits off, and may give its largest number for an overflow, which training would never
// notice. So numbers are rounded here, and an overflow is written as NaN.
vec4 as_halves(vec4 v) {
  uvec4 bits = floatBitsToUint(v);
  uvec4 past = uvec4(greaterThan(bits & 0x7fffffffu, uvec4(floatBitsToUint(65504.0))));
  return uintBitsToFloat((bits + 0x1000u - past * 0x1000u) & 0xffffe000u | past * 0x7fc00000u);
}

// The hash behind random numbers; the same on every back end.
uvec4 mix_bits(uvec4 x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return x ^ (x >> 16);
}

uint random_stream(vec4 key, int draw) {
  return mix_bits(mix_bits(mix_bits(uvec4(key.x)) + uint(key.y)) + uint(draw)).x;
}

vec4 random(uint stream, ivec4 index) {
  return vec4(mix_bits(uvec4(index) + stream) >> 8) / 16777216.0;
}
