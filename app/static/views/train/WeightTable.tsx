import { useEffect, useState } from "preact/hooks";
import { Table } from "../../components/Table.tsx";
import type { Statistics } from "../../protocol/train.generated.ts";
import type { Summary } from "../../protocol/shared.generated.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { step } from "../../store/run.ts";
import { figure, percent } from "../../strings/figures.ts";
import { t } from "../../strings/run.ts";

const COLUMNS = ["mean", "std", "min", "max", "norm", "sparsity"] as const;

function Summaries({ title, of }: { title: string; of: Record<string, Summary> }) {
  const rows = Object.entries(of).map(([name, row]) => [
    name,
    ...COLUMNS.map((column) => (column === "sparsity" ? percent : figure)(row[column])),
  ]);
  return <Table class="summaries" label={title} head={[title, ...COLUMNS.map((column) => t(column))]} rows={rows} />;
}

export function WeightTable() {
  const [found, setFound] = useState<(Statistics & { step: number }) | null>(null);
  const [busy, setBusy] = useState(false);
  useEffect(() => setFound(null), [model.value]);
  const measure = async () => {
    setBusy(true);
    const statistics = await attempt(() => call("train.statistics", {}));
    setFound(statistics ? { ...statistics, step: step.peek() } : null);
    setBusy(false);
  };
  return (
    <>
      <div class="row">
        <button disabled={busy} onClick={measure}>
          {t("measure")}
        </button>
      </div>
      {found && (
        <>
          <p role="status">
            {t("measured", {
              step: found.step,
              loss: figure(found.loss),
              perplexity: figure(found.perplexity),
              accuracy: percent(found.accuracy),
              weights: figure(found.weight_norm),
              gradients: figure(found.gradient_norm),
            })}
          </p>
          <Summaries title={t("weights")} of={found.weights} />
          <Summaries title={t("gradients")} of={found.gradients} />
        </>
      )}
    </>
  );
}
