// A loop of TURNS turns may be cut into stretches. The result then has a BATCH of stacks for each stretch.

int member(int stack) {
  #if TURNS == STRETCH
    return stack;
  #else
    return stack % BATCH;
  #end
}

// The first turn, and the one after the last.
ivec2 stretch(int stack) {
  #if TURNS == STRETCH
    return ivec2(0, TURNS);
  #else
    int first = stack / BATCH * STRETCH;
    return ivec2(first, min(first + STRETCH, TURNS));
  #end
}
