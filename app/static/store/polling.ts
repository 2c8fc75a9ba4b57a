/** For a view that shows something on the server as it changes. */
import { useEffect, useRef, useState } from "preact/hooks";
import { explain } from "./notices.ts";

/**
 * Asks again `everyMs` after each answer while the tab is in sight, and at once on new `inputs`.
 * `refresh` asks at once too, and settles when what is shown is no older than that call.
 */
export function usePolled<T>(ask: () => Promise<T>, everyMs: number, inputs: unknown[] = []) {
  const [outcome, setOutcome] = useState<{ answer?: T; problem?: string }>({});
  const { current: asking } = useRef({ ask, begun: 0, outdated: 0 });
  asking.ask = ask;
  async function refresh(): Promise<void> {
    const number = ++asking.begun;
    const show: typeof setOutcome = (found) => {
      if (number <= asking.outdated) return;
      asking.outdated = number;
      setOutcome(found);
    };
    await asking.ask().then(
      (answer) => show({ answer }),
      (error) => show(({ answer }) => ({ answer, problem: explain(error)?.text })),
    );
  }
  useEffect(() => {
    let [current, timer] = [true, 0];
    async function poll(first: boolean): Promise<void> {
      if (first || !document.hidden) await refresh();
      if (current) timer = window.setTimeout(() => poll(false), everyMs);
    }
    void poll(true);
    return () => {
      [current, asking.outdated] = [false, asking.begun];
      clearTimeout(timer);
    };
  }, inputs);
  return { ...outcome, refresh };
}
