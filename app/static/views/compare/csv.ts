import Papa from "papaparse";
import { saveFile } from "../../store/files.ts";
import type { Run } from "../../store/workspace/records.ts";
import { nameOf } from "./drawn.ts";

const COLUMNS = ["run", "step", "seconds", "loss", "validation_loss"];

const rounded = (value = NaN) => (Number.isFinite(value) ? Number(value.toFixed(5)) : null);

/** A row for each step. A name is quoted, and gains an apostrophe if a spreadsheet would take it for a formula. */
export function saveTable(runs: Run[]): void {
  const data = runs.flatMap((run) => {
    const [name, validation] = [nameOf(run), new Map(run.validation)];
    return Array.from(run.losses, (loss, i) => [
      name,
      i + 1,
      ...[run.seconds[i], loss, validation.get(i + 1)].map(rounded),
    ]);
  });
  const text = Papa.unparse({ fields: COLUMNS, data }, { quotes: [true], escapeFormulae: true });
  saveFile("runs.csv", `\ufeff${text}\r\n`, "text/csv"); // without the mark, Excel does not read UTF-8
}
