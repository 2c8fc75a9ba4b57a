/** For a view that shows what Python says of the choices on it. */
import { useEffect, useState } from "preact/hooks";
import { explain } from "./notices.ts";

const PAUSE_MS = 250;

/** Asks again once `inputs` have stopped changing. With `ask` null, the last answer stays. */
export function useAnswer<T>(ask: (() => Promise<T>) | null, inputs: unknown[], pauseMs = PAUSE_MS) {
  const [outcome, setOutcome] = useState<{ answer?: T; problem?: string }>({});
  useEffect(() => {
    let current = true;
    const timer = setTimeout(() => {
      ask?.().then(
        (answer) => current && setOutcome({ answer }),
        (error) => current && setOutcome({ problem: explain(error)?.text }),
      );
    }, pauseMs);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [...inputs, ask === null]);
  return outcome;
}
