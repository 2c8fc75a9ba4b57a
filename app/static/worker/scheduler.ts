/**
 * Runs the callbacks of Python's event loop in Safari. Pyodide gives each a timer there, which takes 4 ms, and a step of
 * training needs several. Here they follow one another at once, and the page's messages get their turn in between.
 */
const TURN_MS = 15;
const SHORTEST_TIMER_MS = 2;

const waiting: (() => void)[] = [];
let turnEnds: number | null = null;

function drain(): void {
  if (!waiting.length) return;
  if (turnEnds === null) {
    turnEnds = performance.now() + TURN_MS;
    setTimeout(() => ((turnEnds = null), drain()));
  }
  while (waiting.length && performance.now() < turnEnds) waiting.shift()!();
}

export function scheduleCallback(callback: () => void, milliseconds = 0): void {
  if (milliseconds > SHORTEST_TIMER_MS) return void setTimeout(callback, milliseconds);
  waiting.push(callback);
  queueMicrotask(drain);
}
