import { useEffect, useState } from "preact/hooks";
import type { Statistics } from "../../protocol/control.generated.ts";
import type { Summary } from "../../protocol/shared.generated.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { step } from "../../store/run.ts";
import { figure, percent } from "../../strings/figures.ts";
import { t } from "../../strings/run.ts";

const COLUMNS = ["mean", "std", "min", "max", "norm", "sparsity"] as const;

function Table({ title, rows }: { title: string; rows: Record<string, Summary> }) {
  return (
    <div class="scroll summaries" tabIndex={0} role="group" aria-label={title}>
      <table>
        <thead>
          <tr>
            <th>{title}</th>
            {COLUMNS.map((column) => (
              <th key={column}>{t(column)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries(rows).map(([name, row]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {COLUMNS.map((column) => (
                <td key={column}>{(column === "sparsity" ? percent : figure)(row[column])}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function WeightTable() {
  const [found, setFound] = useState<(Statistics & { step: number }) | null>(null);
  const [busy, setBusy] = useState(false);
  useEffect(() => setFound(null), [model.value]);
  const measure = async () => {
    setBusy(true);
    const statistics = await attempt(() => call("control.statistics", {}));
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
          <Table title={t("weights")} rows={found.weights} />
          <Table title={t("gradients")} rows={found.gradients} />
        </>
      )}
    </>
  );
}
