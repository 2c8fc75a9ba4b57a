import { SelectField } from "../../components/Field.tsx";
import { useDrop } from "../../components/FileDrop.tsx";
import { Slot } from "../../components/Slot.tsx";
import { isHidden } from "../../store/access.ts";
import { chooseData, datasets, source, type Source } from "../../store/data.ts";
import { attempt } from "../../store/notices.ts";
import { phase, train } from "../../store/run.ts";
import { t } from "../../strings/train.ts";
import { presetChoice, SettingField } from "../model/SettingField.tsx";
import { RunButtons, RunStatus } from "./RunButtons.tsx";

const OWN = "/"; // no dataset has this name
const pick = (wanted: Source) => attempt(() => chooseData(wanted));

export function Launcher() {
  const busy = phase.value !== "idle";
  const [dropHandlers, over] = useDrop(pick);
  const chosen = source.value;
  const own = typeof chosen === "string" ? [] : [{ value: "", label: chosen.map(({ name }) => name).join(", ") }];
  return (
    <section class={`card launcher ${over ? "over" : ""}`} {...(!isHidden("data") && dropHandlers)}>
      <div class="launch-row">
        {!isHidden("data") && (
          <SelectField
            label={t("text")}
            value={typeof chosen === "string" ? chosen : ""}
            options={[
              ...own,
              ...datasets.value.map(({ name, title }) => ({ value: name, label: title })),
              { value: OWN, label: t("ownText") },
            ]}
            disabled={busy}
            onChange={(name) => (name === OWN ? (location.hash = "data") : pick(name))}
          />
        )}
        {!isHidden("model") && <SelectField {...presetChoice()} disabled={busy} />}
        {!isHidden("settings") && <SettingField name="steps" brief disabled={busy} />}
        <div class="row launch-buttons">
          <Slot name="launcher" />
          <RunButtons label={t("train")} start={train} />
        </div>
      </div>
      <RunStatus />
    </section>
  );
}
