// A fragment keeps PLANES x 4 sums in registers and writes each row to a target of its own. A turn takes four
// terms of each: with eight planes, that is 128 products for 12 reads.
#include stretches.glsl

void add_products(inout vec4 sum, vec4 left, mat4 right) {
  #for k 4
    sum += left[k] * right[k];
  #end
}

void compute(int stack, int block, int texel, out vec4 made[PLANES]) {
  int matrix = member(stack);
  ivec2 turns = stretch(stack);
  #if TRIANGLE == "result"
    turns.y = texel * 4 < (block + 1) * PLANES ? turns.y : 0;
  #end
  #if TRIANGLE == "left" and FLIP_A
    turns.x = max(turns.x, block * (PLANES / 4));
  #end
  #if TRIANGLE == "left" and not FLIP_A and PLANES > 1
    turns.y = min(turns.y, (block + 1) * (PLANES / 4));
  #end

  #for plane PLANES
    made[plane] = vec4(0.0);
  #end
  for (int turn = turns.x; turn < turns.y; turn++) {
    mat4 right;
    #if FLIP_B
      #for n 4
        right[n] = b(matrix, texel, n, turn);
      #end
      right = transpose(right);
    #else
      #for k 4
        right[k] = b(matrix, turn, k, texel);
      #end
    #end

    #if FLIP_A
      #for square (PLANES >> 2)
        mat4 left;
        #for k 4
          left[k] = a(matrix, turn, k, block * (PLANES / 4) + square);
        #end
        left = transpose(left);
        #for row 4
          add_products(made[square * 4 + row], left[row], right);
        #end
      #end
    #else
      #for plane PLANES
        add_products(made[plane], a(matrix, block, plane, turn), right);
      #end
    #end
  }
}
