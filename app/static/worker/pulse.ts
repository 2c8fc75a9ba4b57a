/**
 * A worker that is killed says nothing, and one that is busy in Python cannot answer. So it starts a second worker,
 * which dies with it and has nothing to do but answer.
 */
const ECHO = "onmessage = ({ ports: [port] }) => (port.onmessage = () => port.postMessage(0));";
const [BEAT_MS, MOST_MISSED] = [1500, 5];

let echo: Worker | undefined;

/** In the worker: gives the port that answers, for the page. */
export function startPulse(): MessagePort {
  const { port1, port2 } = new MessageChannel();
  echo = typeof Worker === "function" ? new Worker(`data:text/javascript,${encodeURIComponent(ECHO)}`) : undefined;
  echo?.postMessage(null, [port1]);
  return port2;
}

/**
 * In the page: calls `dead` if answers cease, and never if there was none. It counts beats and not time, so that a
 * laptop's sleep is no death. The function returned stops it.
 */
export function watchPulse(port: MessagePort, dead: () => void): () => void {
  let missed = -Infinity;
  port.onmessage = () => (missed = 0);
  port.postMessage(0);
  const timer = setInterval(() => (++missed > MOST_MISSED ? dead() : port.postMessage(0)), BEAT_MS);
  return () => clearInterval(timer);
}
