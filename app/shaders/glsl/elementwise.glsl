// Fused ops with no anchor: what follows `compute` does all the work.

void compute(int stack, int block, int texel, out vec4 made[PLANES]) {
  #for plane PLANES
    made[plane] = vec4(0.0);
  #end
}
