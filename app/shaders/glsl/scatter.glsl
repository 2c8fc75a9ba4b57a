// The gradient of an embedding lookup. Not every GPU blends floats, so a fragment owns a texel in PLANES rows of
// the table, and looks through the ids for them.
#include stretches.glsl

void compute(int stack, int block, int texel, out vec4 made[PLANES]) {
  ivec2 turns = stretch(stack);
  #for plane PLANES
    made[plane] = vec4(0.0);
  #end
  for (int turn = turns.x; turn < turns.y; turn++) {
    ivec4 planes = ivec4(ids(turn)) - block * PLANES;
    bvec4 ours = lessThan(uvec4(planes), uvec4(PLANES));
    if (any(ours)) {
      #for n 4
        vec4 value = values(turn, n, texel);
        #for plane PLANES
          made[plane] += mix(vec4(0.0), value, bvec4(planes[n] == plane));
        #end
      #end
    }
  }
}
