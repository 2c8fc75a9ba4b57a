// Norms and softmax of short rows, in one draw: every fragment goes along its whole row for itself.

void compute(int stack, int block, int texel, out vec4 made[PLANES]) {
  #if OP == "softmax"
    vec4 tops = vec4(LOWEST);
    for (int turn = 0; turn < TURNS; turn++) {
      tops = max(tops, x(block, turn));
    }
    float top = largest(tops);
  #end

  vec4 sums = vec4(0.0), products = vec4(0.0);
  for (int turn = 0; turn < TURNS; turn++) {
    vec4 value = x(block, turn);
    #if OP == "softmax"
      sums += exp(value - top);
    #else
      sums += value * value;
    #end
    #if OP == "rms_norm_gradient"
      products += value * g(block, turn);
    #end
  }

  #if OP == "softmax"
    made[0] = exp(x(block, texel) - top) / total(sums);
  #else
    float scale = inversesqrt(total(sums) / COLUMNS + EPSILON);
    #if OP == "rms_norm"
      made[0] = x(block, texel) * scale;
    #else
      made[0] = (g(block, texel) - x(block, texel) * (total(products) / COLUMNS * scale * scale)) * scale;
    #end
  #end
}
