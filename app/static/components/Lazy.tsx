import type { ComponentType } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { explain, type Message } from "../store/notices.ts";
import { t } from "../strings/shell.ts";
import { Notice } from "./Notice.tsx";

type Loader = () => Promise<{ default: ComponentType }>;

const loaded = new Map<Loader, ComponentType>();

/** How Chromium, Firefox, WebKit and Vite each say that a file did not come. Any other error is the module's own. */
const NOT_FETCHED = /dynamically imported module|Importing a module script failed|Unable to preload/;

/** A browser remembers a failed import, so only a reload tries again. */
async function diagnose(error: unknown): Promise<Message | null> {
  if (!NOT_FETCHED.test(String(error))) return explain(error);
  const answer = await fetch(document.baseURI, { method: "HEAD" }).catch(() => null);
  const action = { label: t("reload"), run: () => location.reload() };
  return { kind: "error", text: t(answer?.ok ? "partMissing" : "unreachable"), action };
}

/** Fetches a component when it is first shown. If it fails, the rest of the page goes on. */
export function Lazy({ load }: { load: Loader }) {
  const [outcome, setOutcome] = useState<{ failure?: Message | null }>({});
  const [error] = useErrorBoundary((cause) => reportError(cause));
  useEffect(() => {
    load().then(
      (module) => {
        loaded.set(load, module.default);
        setOutcome({});
      },
      async (cause) => setOutcome({ failure: await diagnose(cause) }),
    );
  }, [load]);
  const problem = error ? explain(error) : outcome.failure;
  if (problem) return <Notice {...problem} />;
  const Component = loaded.get(load);
  return Component ? <Component /> : null;
}
