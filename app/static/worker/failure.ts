/** An error for a bridge to throw. Python reads the name: "memory", "lost" or "refused". */
export function failure(name: string, message: string): Error {
  return Object.assign(new Error(message), { name });
}
