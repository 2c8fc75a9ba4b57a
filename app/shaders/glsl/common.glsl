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

// sin(x + ahead * pi). The built-in one may be right to only three places.
vec4 sine(vec4 x, float ahead) {
  vec4 halves = round(x * 0.318309886 + ahead);
  vec4 r = (x - (halves - ahead) * 3.140625) - (halves - ahead) * 9.67653590e-4, s = r * r;
  vec4 series = 1.0 - s / 6.0 * (1.0 - s / 20.0 * (1.0 - s / 42.0 * (1.0 - s / 72.0 * (1.0 - s / 110.0))));
  return r * series * (1.0 - 2.0 * mod(halves, 2.0));
}

// Turns two pairs by the angles whose cosines and sines are given.
vec4 rotate(vec4 x, vec4 turns, float direction) {
  return x * turns.xxzz + x.yxwz * turns.yyww * vec4(-1.0, 1.0, -1.0, 1.0) * direction;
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
