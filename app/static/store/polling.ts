/** For a view that shows something on the server as it changes. */
import { useEffect, useState } from "preact/hooks";
import { explain } from "./notices.ts";

/** Asks again `everyMs` after each answer while the tab is in sight, and at once after `refresh` or new `inputs`. */
export function usePolled<T>(ask: () => Promise<T>, everyMs: number, inputs: unknown[] = []) {
  const [outcome, setOutcome] = useState<{ answer?: T; problem?: string }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let [current, timer] = [true, 0];
    async function poll(first: boolean): Promise<void> {
      if (first || !document.hidden) {
        await ask().then(
          (answer) => current && setOutcome({ answer }),
          (error) => current && setOutcome(({ answer }) => ({ answer, problem: explain(error)?.text })),
        );
      }
      if (current) timer = window.setTimeout(() => poll(false), everyMs);
    }
    void poll(true);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [round, ...inputs]);
  return { ...outcome, refresh: () => setRound((last) => last + 1) };
}
