// Draws one id from COUNT probabilities, in several draws.
//
// Positive floats sort as their bits do, so the highest bar that enough ids pass is found BITS bits a round.
//   tally    for each candidate bar: how many ids pass, their probabilities together, and the bar's bits in two halves
//   share    the probabilities that pass the final bar, in each stretch of ids
//   choose   finds the stretch that the random number falls in, and the id in it
#include stretches.glsl

// The settings are top-k, top-p and the random number.
bool limited() {
  return settings(0).x < float(COUNT) || settings(0).y < 1.0;
}

// The bits that earlier rounds have settled.
int settled() {
  #if ROUND == 0
    return 0;
  #else
    vec4 options = settings(0);
    int best = 0;
    for (int bit = 1 << (BITS - 1); bit > 0; bit >>= 1) {
      vec4 tally = tallies(best + bit, 0);
      bool enough = tally.x >= options.x || (options.y < 1.0 && tally.y >= options.y);
      best += enough && tally.x > 0.0 ? bit : 0;
    }
    ivec2 halves = ivec2(tallies(best, 0).zw);
    return halves.x << 15 | halves.y;
  #end
}

vec4 passing(int turn, int bar) {
  vec4 value = probabilities(turn);
  return mix(vec4(0.0), value, greaterThanEqual(floatBitsToInt(value), ivec4(bar)));
}

vec2 count_and_share(ivec2 turns, int bar) {
  vec2 found = vec2(0.0);
  for (int turn = turns.x; turn < turns.y; turn++) {
    vec4 kept = passing(turn, bar);
    found += vec2(total(sign(kept)), total(kept));
  }
  return found;
}

void compute(int stack, int block, int texel, out vec4 made[PLANES]) {
  int bar = settled();

  #if STAGE == "tally"
    bar += block << (UNSETTLED - BITS);
    vec2 halves = stack == 0 ? vec2(bar >> 15, bar & 32767) : vec2(0.0); // the stretches will be added up
    made[0] = vec4(count_and_share(limited() ? stretch(stack) : ivec2(0), bar), halves);
  #end

  #if STAGE == "share"
    made[0] = count_and_share(stretch(stack), bar).yyyy;
  #end

  #if STAGE == "choose"
    int part = 0;
    float before = 0.0;
    #if PARTS == 1
      float mark = settings(0).z * count_and_share(stretch(0), bar).y;
    #else
      float whole = 0.0;
      for (int n = 0; n < PARTS; n++) {
        whole += shares(n, 0).x;
      }
      float mark = settings(0).z * whole, passed = 0.0;
      for (int n = 0; n < PARTS; n++) {
        float share = shares(n, 0).x;
        if (share > 0.0 && passed <= mark) {
          part = n;
          before = passed;
        }
        passed += share;
      }
    #end
    int chosen = 0;
    ivec2 turns = stretch(part);
    for (int turn = turns.x; turn < turns.y; turn++) {
      vec4 kept = passing(turn, bar);
      #for n 4
        chosen = kept[n] > 0.0 && before <= mark ? turn * 4 + n : chosen;
        before += kept[n];
      #end
    }
    made[0] = vec4(chosen);
  #end
}
