import { Notice } from "../../components/Notice.tsx";
import { t } from "../../strings/inside.ts";
import type { Answer } from "../../store/live.ts";

/** Stands in for an answer that has not come, or says why it will not. */
export function Pending({ of: { problem } }: { of: Answer<unknown> }) {
  if (problem) return <Notice {...problem} kind={problem.detail ? "error" : "warning"} />;
  return (
    <p class="card blank pending" role="status">
      {t("looking")}
    </p>
  );
}
