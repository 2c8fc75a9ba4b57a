/** Takes in the hand-ins that a teacher with no server has dropped on the page. One bad file does not stop the rest. */
import { signal } from "@preact/signals";
import { inOrder } from "../../store/database.ts";
import { clearAway, explain, notify } from "../../store/notices.ts";
import { t } from "../../strings/teach.ts";
import { local, takeIn } from "./local.ts";
import { chosen } from "./teacher.ts";

const MOST_NAMED = 5;

/** The share of the files that has been read. */
export const collecting = signal<number | null>(null);

const inTurn = inOrder();

export function collect(files: File[]): Promise<void> {
  return inTurn(async () => {
    clearAway("error", "success");
    const classes = await local.classes();
    let into = (classes.find(({ id }) => id === chosen.peek()) ?? classes.at(-1))?.id ?? null;
    const problems: string[] = [];
    for (const [n, file] of files.entries()) {
      collecting.value = n / files.length;
      await takeIn(file, into).then(
        (id) => (chosen.value = into = id),
        (error) => problems.push(explain(error)?.text ?? file.name),
      );
    }
    collecting.value = null;
    const count = files.length - problems.length;
    if (count) notify({ kind: "success", text: t("collected", { count }) });
    if (count) location.hash = "teach/results";
    if (!problems.length) return;
    const text = `${t("notCollected", { count: problems.length })} ${problems.slice(0, MOST_NAMED).join(" ")}`;
    notify({ kind: "error", text, detail: problems.slice(MOST_NAMED).join("\n") });
  });
}
