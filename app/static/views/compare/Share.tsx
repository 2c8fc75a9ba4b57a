import { CopyField } from "../../components/CopyField.tsx";
import { choices, draft, type Code } from "../../store/choices.ts";
import { code, isEdited } from "../../store/code.ts";
import { source } from "../../store/data.ts";
import { story } from "../../store/hand.ts";
import { linkTo } from "../../store/link.ts";
import { model } from "../../store/model.ts";
import { curves, step } from "../../store/run.ts";
import type { Source } from "../../store/workspace/records.ts";
import { t } from "../../strings/run-notes.ts";

const datasetOf = (text: Source) => (typeof text === "string" ? text : null);
const hintOf = (lead: string, text: Source, files: Code) =>
  [lead, datasetOf(text) === null && t("linkOwnFiles"), isEdited(files) && t("linkNoCode")].filter(Boolean).join(" ");

function ThisRun() {
  const [info, { text, turns } = { text: null, turns: null }] = [model.value, story.value ?? undefined];
  if (!info?.origin || !text) return null;
  if (!turns) return <p class="muted">{t("steered")}</p>;
  const lead = t(step.value < curves.value.steps ? "runHintUnfinished" : "runHint");
  const address = linkTo(datasetOf(text.source), info.origin, turns);
  return <CopyField label={t("runLink")} hint={hintOf(lead, text.source, info)} action={t("copy")} address={address} />;
}

/** The form can have changed since the run began, so each has a link. */
export function Share() {
  return (
    <>
      <ThisRun />
      <CopyField
        label={t("link")}
        hint={hintOf(t("linkHint"), source.value, code.value)}
        action={t("copySettings")}
        address={linkTo(datasetOf(source.value), choices.value, draft.value.turns)}
      />
    </>
  );
}
