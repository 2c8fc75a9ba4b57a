// A fragment keeps PLANES x 4 sums in registers and writes each row to a target of its own. A turn takes four
// terms of each: with eight planes, that is 128 products for 12 reads.
//
// Reads are what takes the time. Fragments run in squares of four, in which those side by side need the same rows of
// a, and those one above the other the same columns of b. With SHARING, each reads every other turn, and has the
// turns between from its neighbours, by way of derivatives: of a alone if SHARING is 1, and of both if it is 2.
#include stretches.glsl

void add_products(inout vec4 sum, vec4 left, mat4 right) {
  #for k 4
    sum += left[k] * right[k];
  #end
}

// Four rows of a texel each.
mat4 from_b(int matrix, int turn, int texel) {
  mat4 found;
  #for n 4
    #if FLIP_B
      found[n] = b(matrix, texel, n, turn);
    #else
      found[n] = b(matrix, turn, n, texel);
    #end
  #end
  #if FLIP_B
    found = transpose(found);
  #end
  return found;
}

mat4 from_a(int matrix, int block, int square, int turn) {
  mat4 found = mat4(0.0);
  #for n min(PLANES, 4)
    #if FLIP_A
      found[n] = a(matrix, turn, n, block * (PLANES / 4) + square);
    #else
      found[n] = a(matrix, block, square * 4 + n, turn);
    #end
  #end
  #if FLIP_A
    found = transpose(found);
  #end
  return found;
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
  #if SHARING
    ivec2 corner = ivec2(gl_FragCoord.xy) & 1;
    vec2 towards = vec2(1 - 2 * corner);
    for (int pair = 0; pair < STRETCH; pair += 2) { // a derivative needs a loop that is the same for all
    int turn = turns.x + pair + (corner.x ^ corner.y);
  #else
    for (int turn = turns.x; turn < turns.y; turn++) {
  #end
    mat4 right = from_b(matrix, turn, texel), other;
    #if SHARING == 1
      other = from_b(matrix, turn ^ 1, texel);
    #end
    #for k 4 * (SHARING == 2)
      other[k] = right[k] + towards.y * dFdy(right[k]);
    #end
    #for square (PLANES + 3) >> 2
      mat4 left = from_a(matrix, block, square, turn);
      #for row min(PLANES, 4)
        add_products(made[square * 4 + row], left[row], right);
        #if SHARING
          add_products(made[square * 4 + row], left[row] + towards.x * dFdx(left[row]), other);
        #end
      #end
    #end
  }
}
