// Part of both kernels on subgroup matrices.
//
// Each has one array of workgroup memory, whose contents take turns: the less a workgroup has, the more of them run at
// once, and that decides the speed. A row there is one cell longer than its numbers, which spreads it over the banks.

alias Left = subgroup_matrix_left<f16, MATRIX_K, MATRIX_M>;
alias Right = subgroup_matrix_right<f16, MATRIX_N, MATRIX_K>;
alias Sums = subgroup_matrix_result<f32, MATRIX_N, MATRIX_M>;
alias Cell = vec4u; // eight halves, or four floats

fn cell_of(first: vec4h, second: vec4h) -> Cell {
  return Cell(bitcast<vec2u>(first), bitcast<vec2u>(second));
}
