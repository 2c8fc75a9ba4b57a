import { ChoiceCards, NumberField, SelectField, TextField } from "../../components/Field.tsx";
import { Fold } from "../../components/Fold.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card } from "../../components/Page.tsx";
import type { Tuning } from "../../protocol/shared.generated.ts";
import type { Preview, Request } from "../../protocol/tune.generated.ts";
import { useAnswer } from "../../store/asking.ts";
import { summary } from "../../store/data.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { during, phase } from "../../store/run.ts";
import { formatCount } from "../../strings/catalogue.ts";
import { t as modelText } from "../../strings/model.ts";
import { t as shellText } from "../../strings/shell.ts";
import { t } from "../../strings/tune.ts";
import { RunButtons, RunStatus } from "../train/RunButtons.tsx";
import { RunFields } from "../train/RunFields.tsx";
import { change, fill, form, request, USUAL } from "./request.ts";

const MODES = ["lora", "last-layer", "full"] as const;

const start = () => during(() => call("tune.start", { request: request.value }));

function NewCharacters({ unknown, unknown_count }: Preview) {
  const shown = unknown.map((character) => (character.trim() ? character : JSON.stringify(character)));
  const characters = shown.join(" ") + (unknown_count > unknown.length ? " …" : "");
  return (
    <>
      <Notice kind="warning" text={t("unknown", { characters })} />
      <SelectField
        label={t("aboutUnknown")}
        value={form.value.unknown}
        options={(["grow", "drop"] as const).map((value) => ({ value, label: t(value) }))}
        onChange={(choice) => fill({ unknown: choice as Request["unknown"] })}
      />
    </>
  );
}

function AdapterFields() {
  const bound = (name: "rank" | "alpha") => ({
    label: t(name),
    hint: t(`${name}Hint`),
    value: form.value[name],
    placeholder: USUAL[name],
    min: 1,
    onChange: (value: number | null) => fill({ [name]: value }),
  });
  return (
    <>
      <NumberField {...bound("rank")} />
      <NumberField {...bound("alpha")} />
      <TextField
        label={t("covers")}
        hint={t("coversHint")}
        value={form.value.covers}
        placeholder={USUAL.covers}
        onChange={(covers) => fill({ covers })}
      />
    </>
  );
}

export function Method() {
  const { mode, adapter, changes } = form.value;
  const info = model.value!;
  const idle = phase.value === "idle";
  const ask = () => call("tune.preview", { request: request.value });
  const { answer, problem } = useAnswer(idle ? ask : null, [request.value, info, summary.value]);
  const known = info.adapters.some(({ name }) => name === adapter.trim());
  return (
    <Card title={t("how")} class="method" aside={<span class="muted">{info.name}</span>}>
      <ChoiceCards
        label={t("mode")}
        value={mode}
        options={MODES.map((value) => ({ value, label: t(value), hint: t(`${value}Hint`) }))}
        onChange={(chosen) => fill({ mode: chosen as Tuning["mode"] })}
      />
      <div class="fields">
        <NumberField
          label={modelText("steps")}
          value={(changes.steps as number | undefined) ?? null}
          placeholder={answer?.settings.steps}
          min={1}
          onChange={(steps) => change("steps", steps)}
        />
        {mode === "lora" && (
          <TextField
            label={t("adapter")}
            hint={known && idle ? t("further") : undefined}
            value={adapter}
            onChange={(name) => fill({ adapter: name })}
          />
        )}
      </div>
      <Fold title={shellText("advanced")}>
        <div class="fields">
          {mode === "lora" && !known && <AdapterFields />}
          <RunFields changes={changes} usual={{ ...info.config, ...answer?.settings }} change={change} />
        </div>
      </Fold>
      {problem && <p class="muted">{problem}</p>}
      {answer && (
        <p class="muted">{t("share", { trained: formatCount(answer.trained), all: formatCount(info.parameters) })}</p>
      )}
      {idle && answer && answer.unknown_count > 0 && <NewCharacters {...answer} />}
      <div class="row launch-buttons">
        <RunButtons label={t("start")} start={start} resumable={info.tuned} />
      </div>
      {(info.tuned || !idle) && <RunStatus />}
      {info.tuned && idle && (
        <div class="row">
          <a class="button" href="#talk/compare">
            {t("tryIt")}
          </a>
          <button class="quiet" onClick={() => attempt(() => call("tune.undo", {}))}>
            {t("undo")}
          </button>
        </div>
      )}
    </Card>
  );
}
