// Fused ops with no anchor: `put` does all the work, four elements a thread.

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let column = (group_number(group) * THREADS + thread) * 4;
  if (column < SIZE) {
    put(0, column, vec4f());
  }
}
