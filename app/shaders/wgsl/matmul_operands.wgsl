// Part of both matmuls: four numbers of an operand, along whichever side lies together in memory.
// Past the end of K these give zeros. Past M or N they give rubbish, which is never stored.
fn fetch_a(batch: u32, m: u32, k: u32) -> Four {
  #if FLIP_A
    let value = a(batch * K + k, m);
  #else
    let value = a(batch * M + m, k);
  #end
  let inside = select(vec4f(), value, K == PARTS * STRETCH || k < K);
  #if HALF and not A_FITS
    return Four(nan_past(LARGEST_HALF, inside));
  #else
    return Four(inside);
  #end
}

fn fetch_b(batch: u32, n: u32, k: u32) -> Four {
  #if FLIP_B
    let value = b(batch * N + n, k);
  #else
    let value = b(batch * K + k, n);
  #end
  let inside = select(vec4f(), value, K == PARTS * STRETCH || k < K);
  #if HALF and not B_FITS
    return Four(nan_past(LARGEST_HALF, inside));
  #else
    return Four(inside);
  #end
}
