// Part of both attention kernels: what a workgroup reads of its own head.

var<private> batch: u32;
var<private> head: u32;

fn row_at(time: u32) -> u32 {
  return (batch * TIME + min(time, TIME - 1)) * HEADS + head;
}

fn within_head(value: vec4f, vector: u32) -> vec4f {
  return select(vec4f(), value, VECTORS * 4 == SIZE || vector * 4 < SIZE);
}

// What streams past: keys and values, or queries and their results' gradients.
fn fetch(second: bool, time: u32, vector: u32) -> vec4f {
  #if PASS == "keys"
    if (second) {
      return within_head(g(row_at(time), vector * 4), vector);
    }
    return within_head(q(row_at(time), vector * 4), vector);
  #else
    if (second) {
      return within_head(v(row_at(time), vector * 4), vector);
    }
    return within_head(k(row_at(time), vector * 4), vector);
  #end
}

// What dropout multiplies these weights by.
fn kept(queries: vec4u, keys: vec4u) -> vec4f {
  #if RATE
    let index = ((batch * HEADS + head) * TIME + queries) * TIME + keys;
    return select(vec4f(1.0 / (1.0 - RATE)), vec4f(), random(stream(), index) < vec4f(RATE));
  #else
    return vec4f(1.0);
  #end
}
