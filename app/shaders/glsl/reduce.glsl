// Sums, maxima and log-sum-exps. A fragment goes along one row, a texel at a time, or down four columns.
#include stretches.glsl

vec4 term(int outer, int turn, int block, int texel) {
  #if ALONG_ROWS
    return x(outer, turn);
  #else
    return x(outer, turn, block, texel);
  #end
}

void compute(int stack, int block, int texel, out vec4 made[PLANES]) {
  int outer = member(stack);
  ivec2 turns = stretch(stack);

  #if OP != "sum"
    vec4 top = vec4(LOWEST);
    for (int turn = turns.x; turn < turns.y; turn++) {
      top = max(top, term(outer, turn, block, texel));
    }
    #if ALONG_ROWS
      top = vec4(largest(top));
    #end
  #end

  #if OP == "max"
    made[0] = top;
  #else
    vec4 sum = vec4(0.0);
    for (int turn = turns.x; turn < turns.y; turn++) {
      #if OP == "sum"
        sum += term(outer, turn, block, texel);
      #else
        sum += exp(term(outer, turn, block, texel) - top);
      #end
    }
    #if ALONG_ROWS
      sum = vec4(total(sum));
    #end
    #if OP == "sum"
      made[0] = sum;
    #else
      made[0] = top + log(sum);
    #end
  #end
}
