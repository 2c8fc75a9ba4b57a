// Part of matmul.wgsl: adds the products of four steps of K to this thread's sums.
var rights: array<Block, BLOCKS_N>; // [k][n]
#for j BLOCKS_N
  let at = across + j * ACROSS;
  #for r 4
    #if SHARED
      rights[j][r] = tile_b[(r * QUADS + quad) * PITCH_B + at];
    #else
      rights[j][r] = fetch_b(batch, left + at * 4 + r * u32(FLIP_B), k + quad * 4 + r * u32(!FLIP_B));
    #end
  #end
  #if FLIP_B
    rights[j] = transpose(rights[j]);
  #end
#end
#for i BLOCKS_M
  let at = down + i * DOWN;
  var lefts: Block; // [m][k]
  #for r 4
    #if SHARED
      lefts[r] = tile_a[(r * QUADS + quad) * PITCH_A + at];
    #else
      lefts[r] = fetch_a(batch, top + at * 4 + r * u32(!FLIP_A), k + quad * 4 + r * u32(FLIP_A));
    #end
  #end
  #if FLIP_A
    lefts = transpose(lefts);
  #end
  #for r 4
    #for j BLOCKS_N
      const n = (i * 4 + r) * BLOCKS_N + j;
      #if HALF
        partial[n] = add_products(partial[n], lefts[r], rights[j]);
      #else
        sums[n] = add_products(sums[n], lefts[r], rights[j]);
      #end
    #end
  #end
#end
