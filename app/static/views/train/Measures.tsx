import { useState } from "preact/hooks";
import { NumberField } from "../../components/Field.tsx";
import { Stat } from "../../components/Page.tsx";
import { Term } from "../../components/Term.tsx";
import { isHidden } from "../../store/access.ts";
import { keepGoingTo } from "../../store/continuing.ts";
import { model } from "../../store/model.ts";
import { attempt, notify } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { curves, peakRate, phase, progress, steer, step } from "../../store/run.ts";
import { checkChanges, rangeOf } from "../../store/settings.ts";
import { formatBytes, formatCount } from "../../strings/catalogue.ts";
import { figure, percent } from "../../strings/figures.ts";
import { t } from "../../strings/run.ts";
import { WeightTable } from "./WeightTable.tsx";

function Figures() {
  const now = progress.value;
  const figures = [
    ["perplexity", figure(now?.perplexity)],
    ["accuracy", percent(now?.accuracy)],
    ["bits", figure(now?.bits_per_byte)],
    ["rateNow", figure(now?.learning_rate)],
    ["gradientNorm", figure(now?.gradient_norm)],
    ["speed", now ? formatCount(now.tokens_per_second) : "–"],
    ["memory", now?.memory ? formatBytes(now.memory) : "–"],
  ] as const;
  return (
    <dl class="stats figures">
      {figures.map(([name, value]) => (
        <Stat
          key={name}
          label={
            <Term help={t(`${name}Help`)} entry={name === "rateNow" ? "learning rate" : undefined}>
              {t(name)}
            </Term>
          }
        >
          <span data-testid={name}>{value}</span>
        </Stat>
      ))}
    </dl>
  );
}

function Controls() {
  const [rate, setRate] = useState<number | null>(null);
  const [more, setMore] = useState<number | null>(null);
  const busy = phase.value !== "idle";
  const usualMore = Math.ceil(curves.value.steps / 2);
  const changeRate = async (wanted: number) => {
    checkChanges({ learning_rate: wanted });
    await steer(() => call("train.set_learning_rate", { learning_rate: wanted }));
    peakRate.value = wanted;
    setRate(null);
  };
  const goBack = async () => {
    const best = await steer(() => call("train.use_best", {}));
    notify({ kind: "success", text: t("usedBest", { step: best }) });
  };
  return (
    <div class="row action">
      <NumberField
        label={t("peakRate")}
        value={rate}
        placeholder={peakRate.value}
        {...rangeOf("learning_rate")}
        onChange={setRate}
      />
      <button disabled={rate === null} onClick={() => attempt(() => changeRate(rate!))}>
        {t("setRate")}
      </button>
      <NumberField
        label={t("moreSteps")}
        value={more}
        placeholder={usualMore}
        {...rangeOf("steps")}
        onChange={setMore}
      />
      <button disabled={busy} onClick={() => attempt(() => keepGoingTo(step.value + (more ?? usualMore)))}>
        {t("goOn")}
      </button>
      {model.value?.settings?.keep_best && (
        <button disabled={busy} onClick={() => attempt(goBack)}>
          {t("useBest")}
        </button>
      )}
    </div>
  );
}

export default function Measures() {
  return (
    <>
      <Figures />
      {!isHidden("settings") && <Controls />}
      {(model.value?.tuning?.method ?? "supervised") === "supervised" && <WeightTable />}
    </>
  );
}
