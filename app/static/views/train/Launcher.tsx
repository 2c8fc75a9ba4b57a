import { SelectField } from "../../components/Field.tsx";
import { useDrop } from "../../components/FileDrop.tsx";
import { Slot } from "../../components/Slot.tsx";
import { isHidden } from "../../store/access.ts";
import { draft } from "../../store/choices.ts";
import { chooseData, datasets, idOf, source, titleOf, type Wanted } from "../../store/data.ts";
import { attempt } from "../../store/notices.ts";
import { phase, train } from "../../store/run.ts";
import { texts } from "../../store/workspace/records.ts";
import { t } from "../../strings/train.ts";
import { presetChoice, SettingField } from "../model/SettingField.tsx";
import { RunButtons, RunStatus } from "./RunButtons.tsx";

const pick = (wanted: Wanted) => attempt(() => chooseData(wanted));

function TextChoice({ disabled }: { disabled: boolean }) {
  const all = [...texts.entries.value, ...datasets.value.map(({ name }) => name), source.value];
  const byId = new Map(all.map((each) => [idOf(each), each]));
  return (
    <div class="text-choice">
      <SelectField
        label={t("text")}
        value={idOf(source.value)}
        options={[...byId].map(([value, each]) => ({ value, label: titleOf(each) }))}
        disabled={disabled}
        onChange={(id) => pick(byId.get(id)!)}
      />
      <a href="#data">{t("ownText")}</a>
    </div>
  );
}

export function Launcher() {
  const busy = phase.value !== "idle";
  const [dropHandlers, over] = useDrop(pick);
  const { changes, turns } = draft.value;
  return (
    <section class={`card launcher ${over ? "over" : ""}`} {...(!isHidden("data") && dropHandlers)}>
      <div class="launch-row">
        {!isHidden("data") && <TextChoice disabled={busy} />}
        {!isHidden("model") && <SelectField {...presetChoice()} disabled={busy} />}
        {!isHidden("settings") && <SettingField name="steps" brief disabled={busy} />}
        <div class="row launch-buttons">
          <Slot name="launcher" />
          <RunButtons label={t("train")} start={train} typed={changes.steps} />
        </div>
      </div>
      {turns.length > 0 && <p class="muted">{t("turns", { steps: turns.at(-1)![1] })}</p>}
      <RunStatus typed={changes.steps} />
    </section>
  );
}
