// Ops over each row of a ROWS x COLUMNS matrix. LANES threads share a row, and each takes TURNS vectors of it.
#include lanes.wgsl

// `filler` stands in past the end of the row.
fn inside(value: vec4f, column: u32, filler: f32) -> vec4f {
  #if COLUMNS == TURNS * LANES * 4
    return value;
  #else
    return select(vec4f(filler), value, column + FOUR < vec4u(COLUMNS));
  #end
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let row = group_number(group) * (THREADS / LANES) + thread / LANES;
  let first = thread % LANES * 4;

  #if OP in ("max", "softmax", "logsumexp")
    var tops = vec4f(LOWEST);
    #for turn TURNS
      let column = first + turn * LANES * 4;
      tops = max(tops, inside(x(row, column), column, LOWEST));
    #end
    let top = across_lanes(vec4f(largest(tops)), thread, true).x;
  #end

  #if OP != "max"
    var sums = vec4f();
    var products = vec4f();
    #for turn TURNS
      let column = first + turn * LANES * 4;
      let value = x(row, column);
      #if OP == "sum"
        sums += inside(value, column, 0.0);
      #end
      #if OP in ("softmax", "logsumexp")
        sums += inside(exp(value - top), column, 0.0);
      #end
      #if OP in ("rms_norm", "rms_norm_gradient")
        sums += inside(value * value, column, 0.0);
      #end
      #if OP == "rms_norm_gradient"
        products += inside(value * g(row, column), column, 0.0);
      #end
    #end
    let sum = across_lanes(vec4f(total(sums), total(products), 0.0, 0.0), thread, false);
  #end

  if (row >= ROWS) {
    return;
  }
  #if OP in ("sum", "max", "logsumexp")
    if (first == 0) {
      #if OP == "logsumexp"
        put(row, 0, vec4f(top + log(sum.x)));
      #end
      #if OP == "sum"
        put(row, 0, vec4f(sum.x));
      #end
      #if OP == "max"
        put(row, 0, vec4f(top));
      #end
    }
  #else
    #if OP != "softmax"
      let scale = inverseSqrt(sum.x / f32(COLUMNS) + EPSILON);
    #end
    #for turn TURNS
      let column = first + turn * LANES * 4;
      if (column < COLUMNS) {
        #if OP == "softmax"
          put(row, column, exp(x(row, column) - top) / sum.x);
        #end
        #if OP == "rms_norm"
          put(row, column, x(row, column) * scale);
        #end
        #if OP == "rms_norm_gradient"
          put(row, column, (g(row, column) - x(row, column) * (sum.y / f32(COLUMNS) * scale * scale)) * scale);
        #end
      }
    #end
  #end
}
