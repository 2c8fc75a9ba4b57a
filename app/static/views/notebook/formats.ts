/** Notebooks as files: Jupyter's .ipynb (nbformat 4), and Python that is cut into cells by `# %%`. */
import { newId } from "../../store/database.ts";
import { readFile } from "../../store/files.ts";
import { Problem } from "../../store/notices.ts";
import { either, having, listOf, oneOf, orNull, text } from "../../store/shapes.ts";
import type { Cell, Content, Output } from "../../store/workspace/notebooks.ts";
import { t } from "../../strings/notebook.ts";

export const [MAX_BYTES, MOST_CELLS] = [50e6, 2000];
const FIGURE = "application/vnd.chalklm.figure+json";
const PICTURES = ["image/png", "image/jpeg", "image/gif"];
const KERNEL = { kernelspec: { name: "python3", display_name: "Python 3", language: "python" } };
const TERMINAL_CODES = new RegExp(`${String.fromCharCode(27)}\\[[0-9;?]*[A-Za-z]`, "g");

/** What an error's output holds. `line` is in its own cell. */
export interface Failure {
  name: string;
  message: string;
  trace: string;
  line: number | null;
}

type Json = Record<string, unknown>;

export function parsed<T>(json: string): Partial<T> {
  try {
    return JSON.parse(json) ?? {};
  } catch {
    return {};
  }
}

export const newCell = (source = "", type: Cell["type"] = "code"): Cell => ({
  id: newId(),
  type,
  source,
  outputs: [],
  count: null,
});

export const withoutCodes = (printed: string) => printed.replace(TERMINAL_CODES, "");
const joined = (lines: unknown) => [lines ?? ""].flat().join("");
const inLines = (whole: string) => whole.split(/(?<=\n)/).filter(Boolean);

/** The first picture in a bundle of types, as a data: URL. SVG is none, since it can hold more than a picture. */
export function pictureIn(bundle: unknown): string | null {
  const type = PICTURES.find((each) => (bundle as Json | null)?.[each]);
  return type ? `data:${type};base64,${joined((bundle as Json)[type]).replace(/\s/g, "")}` : null;
}

function outputFrom(given: Json): Output {
  const data = (given.data ?? {}) as Json;
  const [original, picture] = [given, pictureIn(data)];
  if (given.output_type === "stream") {
    return { kind: given.name === "stderr" ? "stderr" : "stdout", text: withoutCodes(joined(given.text)) };
  }
  if (given.output_type === "error") {
    const trace = withoutCodes([given.traceback ?? []].flat().slice(0, -1).join("\n"));
    const failure = { name: joined(given.ename), message: joined(given.evalue), trace, line: null };
    return { kind: "error", text: JSON.stringify(failure), original };
  }
  if (data[FIGURE]) return { kind: "figure", text: JSON.stringify(data[FIGURE]) };
  if (picture) return { kind: "image", text: picture, original };
  if (data["text/markdown"]) return { kind: "markdown", text: joined(data["text/markdown"]), original };
  return { kind: "result", text: joined(data["text/plain"] ?? Object.keys(data).join(", ")), original };
}

const isNotebook = having({
  cells: listOf(
    having({
      cell_type: oneOf("code", "markdown", "raw"),
      source: either(text, listOf(text)),
      outputs: orNull(listOf(having({}))),
    }),
  ),
});

function fromIpynb(json: string, name: string): Content {
  const { cells, metadata } = parsed<{ cells: Json[]; metadata: unknown }>(json);
  if (!cells || !isNotebook({ cells })) throw new Problem(t("notANotebook", { name }));
  const cellFrom = (given: Json): Cell => ({
    ...newCell(joined(given.source).replace(/\r\n?/g, "\n"), given.cell_type as Cell["type"]),
    outputs: ((given.outputs ?? []) as Json[]).map(outputFrom),
    count: typeof given.execution_count === "number" ? given.execution_count : null,
    metadata: given.metadata,
    attachments: given.attachments,
  });
  return { cells: cells.map(cellFrom), metadata };
}

export function fromPython(source: string): Content {
  const cellFrom = (part: string) => {
    const [mark = ""] = /^# ?%%.*\n?/.exec(part) ?? [];
    const body = part.slice(mark.length).replace(/^\n+/, "").trimEnd();
    return /\[(markdown|md)\]/.test(mark) ? newCell(body.replace(/^# ?/gm, ""), "markdown") : newCell(body);
  };
  const parts = source.replace(/\r\n?/g, "\n").split(/^(?=# ?%%(?:\s|$))/m);
  return { cells: parts.map(cellFrom).filter(({ source }) => source) };
}

export async function readNotebook(file: File): Promise<Content> {
  const { name, content } = await readFile(file, MAX_BYTES);
  let whole: string;
  try {
    whole = new TextDecoder("utf-8", { fatal: true }).decode(content);
  } catch {
    throw new Problem(t("notUtf8", { name }));
  }
  const found = /\.py$/i.test(name) ? fromPython(whole) : fromIpynb(whole, name);
  if (found.cells.length > MOST_CELLS) throw new Problem(t("tooManyCells", { name, most: MOST_CELLS }));
  return found;
}

/** `draw` gives a figure as a PNG's data: URL, for programs that do not know our description of it. */
function outputTo({ kind, text, original }: Output, count: number | null, draw?: (figure: string) => string): unknown {
  const shown = (data: Json) => ({ output_type: "display_data", data, metadata: {} });
  if (original) return original;
  if (kind === "stdout" || kind === "stderr") return { output_type: "stream", name: kind, text: inLines(text) };
  if (kind === "markdown") return shown({ "text/markdown": inLines(text) });
  if (kind === "bar") return shown({ "text/plain": parsed<{ words: string }>(text).words ?? "" });
  if (kind === "figure") {
    const picture = draw?.(text).split(",")[1];
    return shown({ [FIGURE]: parsed(text), "text/plain": "<Figure>", ...(picture && { "image/png": picture }) });
  }
  if (kind === "error") {
    const { name = "", message = "", trace = "" } = parsed<Failure>(text);
    return { output_type: "error", ename: name, evalue: message, traceback: [trace, `${name}: ${message}`] };
  }
  return { ...shown({ "text/plain": inLines(text) }), output_type: "execute_result", execution_count: count };
}

export function toIpynb({ cells, metadata }: Content, draw?: (figure: string) => string): string {
  const cellTo = ({ id, type, source, outputs, count, metadata = {}, attachments }: Cell) => ({
    id,
    cell_type: type,
    metadata,
    source: inLines(source),
    ...(type === "code"
      ? { execution_count: count, outputs: outputs.map((output) => outputTo(output, count, draw)) }
      : { attachments }),
  });
  const whole = { cells: cells.map(cellTo), metadata: { ...KERNEL, ...(metadata as Json) } };
  return `${JSON.stringify({ ...whole, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`;
}

export const withoutOutputs = (content: Content): Content => ({
  ...content,
  cells: content.cells.map((cell) => ({ ...cell, outputs: [], count: null })),
});

export const titleOfFile = (name: string) => name.replace(/\.(ipynb|py)(\.\w+)?$/i, "");
