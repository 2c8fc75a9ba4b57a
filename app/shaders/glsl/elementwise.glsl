// Fused ops with no anchor: what follows `compute` does all the work.

void compute(int stack, int block, int texel, out vec4 made[PLANES]) {
  made[0] = vec4(0.0);
}
