import { ChoiceCards, NumberField, SelectField, TextField } from "../../components/Field.tsx";
import { Fold } from "../../components/Fold.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card } from "../../components/Page.tsx";
import { USUAL_TUNING } from "../../protocol/settings.generated.ts";
import type { Tuning } from "../../protocol/shared.generated.ts";
import type { Preview, Request } from "../../protocol/train.generated.ts";
import { useAnswer } from "../../store/asking.ts";
import { summary } from "../../store/data.ts";
import { modelName } from "../../store/hand.ts";
import { canUndo, undoTuning } from "../../store/mine.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { phase } from "../../store/run.ts";
import { checkChanges, rangeOf } from "../../store/settings.ts";
import { formatCount } from "../../strings/catalogue.ts";
import { t as modelText } from "../../strings/model.ts";
import { t as runText } from "../../strings/run.ts";
import { t as shellText } from "../../strings/shell.ts";
import { t } from "../../strings/tune.ts";
import { RunButtons, RunStatus } from "../train/RunButtons.tsx";
import { RunFields } from "../train/RunFields.tsx";
import { change, fill, form, material, method, MODES, own, request, showsRun, start } from "./request.ts";

const OWN_SETTINGS = { supervised: [], dpo: ["beta"], reinforce: ["beta", "group", "answer_tokens"] } as const;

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
    placeholder: USUAL_TUNING[name],
    whole: name === "rank",
    min: name === "rank" ? 1 : 0,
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
        placeholder={USUAL_TUNING.weights.join(" ")}
        onChange={(covers) => fill({ covers })}
      />
    </>
  );
}

export function Method() {
  const [{ mode, adapter }, { changes }] = [form.value, own.value];
  const info = model.value!;
  const idle = phase.value === "idle";
  const tuned = showsRun.value;
  const plain = method.value === "supervised";
  const ask = async () => {
    checkChanges(changes);
    return call("train.preview", { request: request.value, conversations: material.value });
  };
  const { answer, problem } = useAnswer(idle ? ask : null, [request.value, material.value, info, summary.value]);
  const known = info.adapters.some(({ name }) => name === adapter.trim());
  const modes = (
    <ChoiceCards
      label={t("mode")}
      value={mode}
      options={MODES.map((value) => ({ value, label: t(value), hint: t(`${value}Hint`) }))}
      onChange={(chosen) => fill({ mode: chosen as Tuning["mode"] })}
    />
  );
  return (
    <Card title={t("how")} class="method" aside={<span class="muted">{modelName.value}</span>}>
      {plain && modes}
      <div class="fields">
        <NumberField
          label={modelText("steps")}
          value={(changes.steps as number | undefined) ?? null}
          placeholder={answer?.settings.steps}
          {...rangeOf("steps")}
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
        {!plain && modes}
        <div class="fields">
          {OWN_SETTINGS[method.value].map((name) => (
            <NumberField
              key={name}
              label={runText(name)}
              hint={runText(`${name}Hint`)}
              value={(changes[name] as number | undefined) ?? null}
              placeholder={answer?.settings[name]}
              {...rangeOf(name)}
              onChange={(value) => change(name, value)}
            />
          ))}
          {mode === "lora" && !known && <AdapterFields />}
          <RunFields
            changes={changes}
            usual={{ ...(plain ? info.config : { dropout: 0, layer_drop: 0 }), ...answer?.settings }}
            change={change}
            except={plain ? [] : ["keep_best", "label_smoothing"]}
          />
        </div>
      </Fold>
      {problem && <p class="muted">{problem}</p>}
      {answer && (
        <p class="muted">{t("share", { trained: formatCount(answer.trained), all: formatCount(info.parameters) })}</p>
      )}
      {idle && answer && answer.unknown_count > 0 && <NewCharacters {...answer} />}
      {idle && answer && answer.long_questions > 0 && (
        <Notice
          kind="warning"
          text={t("longQuestions", { count: answer.long_questions, context: info.config.context })}
        />
      )}
      <div class="row launch-buttons">
        <RunButtons label={t("start")} start={start} resumable={tuned} typed={changes.steps} />
      </div>
      {(tuned || !idle) && <RunStatus typed={changes.steps} />}
      {canUndo() && idle && tuned && method.value === "reinforce" && <small>{t("undoFirst")}</small>}
      {canUndo() && idle && (
        <div class="row">
          {(info.tuned || info.adapters.some(({ attached }) => attached)) && (
            <a class="button" href="#talk/compare">
              {t("tryIt")}
            </a>
          )}
          <button class="quiet" onClick={() => attempt(undoTuning)}>
            {t("undo")}
          </button>
        </div>
      )}
    </Card>
  );
}
