/** What a lesson's links may do: open a view, and choose a text, settings or a model that comes with the page. */
import { choices, setChoices } from "../../store/choices.ts";
import { ORIGINALS, showCode } from "../../store/code.ts";
import { chooseData, DETECTED } from "../../store/data.ts";
import type { Lesson } from "../../store/lessons/format.ts";
import { openReady } from "../../store/library.ts";
import { linkedChoices } from "../../store/link.ts";
import { Problem } from "../../store/notices.ts";
import { comesWithPage } from "../../store/ready.ts";
import { t } from "../../strings/learn.ts";

/** No other address may carry anything, since #code/… offers Python and #class?… joins a class. */
const LINK = /^(?:\?([^#]+))?(#(?:(?:inside|tune)\/[a-z]+|talk\/compare|learn\/glossary|[a-z]+))?$/;

/** Null if the link is not one of those. A link that was copied from the Train view counts by its parameters. */
export function readLink(address: string): { parameters: URLSearchParams | null; view: string } | null {
  const match = LINK.exec(address.replace(/^https?:[^?#]*(?=\?.*\bpreset=)/, ""));
  if (!match?.[0]) return null;
  return { parameters: match[1] ? new URLSearchParams(match[1]) : null, view: match[2] ?? "#train" };
}

/** The pupil's seed stays, so that each in a class still gets a model of their own. */
export async function setUp({ texts }: Lesson, parameters: URLSearchParams): Promise<void> {
  const [dataset, name, lines, model] = ["dataset", "text", "lines", "model"].map((key) => parameters.get(key));
  if (model !== null) {
    if (!comesWithPage(model)) throw new Problem(t("noReadyModel", { name: model.slice(0, 40) }));
    return openReady(model);
  }
  if (name !== null && !texts.has(name)) throw new Problem(t("noText", { name: name.slice(0, 40) }));
  const [linked, { seed }] = [linkedChoices(parameters), choices.peek().changes];
  const changes = { ...(seed !== undefined && { seed }), ...linked.changes };
  setChoices({ ...linked, changes }, parameters.has("preset"));
  showCode(ORIGINALS);
  if (name !== null) {
    await chooseData([new File([texts.get(name)!], `${name}.txt`)], {
      ...DETECTED,
      encoding: "utf-8",
      lines: lines !== "false",
    });
  } else if (dataset !== null) await chooseData(dataset);
}
