// Part of matmul.wgsl: this thread's share of the two tiles that begin at k.
#for n FETCHES_A
  let at = locate(thread + n * THREADS, TILE_M, !FLIP_A);
  next_a[n] = fetch_a(batch, top + at.x, k + at.y);
#end
#for n FETCHES_B
  let at = locate(thread + n * THREADS, TILE_N, FLIP_B);
  next_b[n] = fetch_b(batch, left + at.x, k + at.y);
#end
