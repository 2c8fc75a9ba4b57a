import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Notice } from "../../components/Notice.tsx";
import { Card, Stat } from "../../components/Page.tsx";
import { Table } from "../../components/Table.tsx";
import { Term } from "../../components/Term.tsx";
import type { Architecture, Piece } from "../../protocol/inside.generated.ts";
import { useAnswer } from "../../store/asking.ts";
import { choices, plan, planProblem } from "../../store/choices.ts";
import { device } from "../../store/device.ts";
import { model } from "../../store/model.ts";
import { call } from "../../store/python.ts";
import { t } from "../../strings/blueprint.ts";
import { formatBytes, formatNumber } from "../../strings/catalogue.ts";
import { roughPercent } from "../../strings/figures.ts";
import { t as names } from "../../strings/model.ts";
import { useLatest } from "../../store/live.ts";
import "./blueprint.css";
import { Diagram, dimensions } from "./Diagram.tsx";

function Shares({ drawn: { shares, parameters } }: { drawn: Architecture }) {
  const kinds = (Object.keys(shares) as Piece["kind"][]).filter((kind) => shares[kind]);
  return (
    <div class="shares">
      <div aria-hidden="true">
        {kinds.map((kind) => (
          <i key={kind} class={kind} style={{ flexGrow: shares[kind] }} />
        ))}
      </div>
      <ul aria-label={t("shares")}>
        {kinds.map((kind) => (
          <li key={kind} class={kind}>
            {t(kind)} {roughPercent(shares[kind] / parameters, 0)}
          </li>
        ))}
      </ul>
    </div>
  );
}

function Weights({ drawn: { embedding, stacks, head } }: { drawn: Architecture }) {
  const groups = [{ count: 1, pieces: [embedding] }, ...stacks, { count: 1, pieces: [head] }];
  const rows = groups.flatMap(({ count, pieces }) =>
    pieces
      .flatMap(({ weights }) => weights)
      .map(({ name, shape, parameters }) => [<code>{name}</code>, dimensions(shape), formatNumber(parameters), count]),
  );
  const columns = (["name", "shape", "count", "copies"] as const).map((name) => t(name));
  return (
    <details class="advanced">
      <summary>{t("everyWeight")}</summary>
      <Table label={t("everyWeight")} head={columns} rows={rows} />
    </details>
  );
}

/** Working out the memory keeps Python busy for a moment, so it waits until the dials rest. */
function useEstimate() {
  const planned = plan.value;
  const ask = async () => ({ planned, ...(await call("model.estimate", { choices: choices.value })) });
  const { answer, problem } = useAnswer(planned && device.value && !planProblem.value ? ask : null, [
    planned,
    device.value,
  ]);
  return { estimate: answer?.planned === planned ? answer : undefined, tooLarge: problem };
}

export function Blueprint({ children }: { children: ComponentChildren }) {
  const [wantsHeld, setWantsHeld] = useState(false);
  const held = wantsHeld && model.value !== null;
  const invalid = !held && planProblem.value;
  const ask = () =>
    held ? call("inside.architecture", {}) : call("inside.planned_architecture", { choices: choices.value });
  const { value: drawn, problem } = useLatest(held || (plan.value && !invalid) ? ask : null, [held, plan.value]);
  const { estimate, tooLarge } = useEstimate();
  const warning = invalid || problem?.text || (!held && tooLarge);
  const which = model.value && (
    <div class="which" role="group" aria-label={t("which")}>
      {[false, true].map((choice) => (
        <button key={choice} aria-pressed={choice === held} onClick={() => setWantsHeld(choice)}>
          {t(choice ? "held" : "planned")}
        </button>
      ))}
    </div>
  );
  return (
    <Card class={`blueprint ${invalid ? "invalid" : ""}`} title={t("title")} aside={which}>
      <Diagram model={drawn} editable={!held} />
      {warning && <Notice kind="warning" text={warning} />}
      {drawn && !invalid && (
        <>
          <div class="totals">
            <dl class="stats">
              <Stat
                label={
                  <Term help={names("parametersHelp")} entry="parameters">
                    {names("parameters")}
                  </Term>
                }
              >
                <span data-testid="parameters">{formatNumber(drawn.parameters)}</span>
              </Stat>
              <Stat label={t("weightsMemory")}>
                <span data-testid="weights-memory">{formatBytes(drawn.bytes)}</span>
              </Stat>
              {!held && (
                <Stat
                  label={
                    <Term
                      help={t("runMemoryHelp", { limit: estimate ? formatBytes(estimate.limit) : "…" })}
                      entry="memory"
                    >
                      {t("runMemory")}
                    </Term>
                  }
                >
                  <span data-testid="run-memory">
                    {estimate?.layout ? formatBytes(estimate.memory) : estimate ? "–" : "…"}
                  </span>
                </Stat>
              )}
            </dl>
            <Shares drawn={drawn} />
          </div>
          <Weights drawn={drawn} />
        </>
      )}
      {!held && children}
    </Card>
  );
}
