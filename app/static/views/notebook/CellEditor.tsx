/** CodeMirror for one cell: as tall as its text, with Jupyter's keys and the names that Python knows. */
import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  startCompletion,
  type CompletionContext,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { localCompletionSource, python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, type EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { call } from "../../store/python.ts";
import type { Cell } from "../../store/workspace/notebooks.ts";
import "../code/code.css";
import { changeCell } from "./book.ts";
import { choose, focus, run, split } from "./editing.ts";
import { parsed, type Failure } from "./formats.ts";

const labelling = new Compartment();

async function known(context: CompletionContext) {
  const { text: dotted = "" } = context.matchBefore(/[\p{L}\p{N}_.]+/u) ?? {};
  const names = await call("notebook.complete", { dotted }).catch(() => []);
  const options = names.map(([label, callable]) => ({
    label: String(label),
    type: callable ? "function" : "variable",
  }));
  const written = dotted.includes(".") ? [] : (localCompletionSource(context)?.options ?? []);
  const more = written.filter(({ label }) => !options.some((option) => option.label === label));
  return { from: context.pos - dotted.split(".").at(-1)!.length, options: [...options, ...more], validFor: /^\w*$/ };
}

function afterName({ doc, selection: { main } }: EditorState): boolean {
  return main.empty && /[\p{L}\p{N}_.]/u.test(doc.sliceString(Math.max(main.head - 1, 0), main.head));
}

function extensions({ id, type }: Cell) {
  const act = (key: string, action: (view: EditorView) => void) => ({
    key,
    run: (view: EditorView) => (action(view), true),
  });
  const complete = (view: EditorView) => acceptCompletion(view) || (afterName(view.state) && startCompletion(view));
  const code = [
    [
      python(),
      syntaxHighlighting(classHighlighter),
      lineNumbers(),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
    ],
    autocompletion({ override: [known], activateOnTyping: false, icons: false }),
    keymap.of([{ key: "Tab", run: complete }, ...closeBracketsKeymap]),
  ];
  return [
    type === "code" ? code : [],
    // Nothing may hide to the right of the box, or in an unseen character.
    [history(), indentUnit.of("    "), highlightSpecialChars(), EditorView.lineWrapping, labelling.of([])],
    keymap.of([
      act("Shift-Enter", () => run(id, "next")),
      act("Mod-Enter", () => run(id, "stay")),
      act("Ctrl-Enter", () => run(id, "stay")),
      act("Alt-Enter", () => run(id, "insert")),
      act("Escape", () => choose(id)),
      act("Ctrl-Shift--", ({ state }) => split(id, state.selection.main.head)),
      ...defaultKeymap,
      ...historyKeymap,
      indentWithTab,
    ]),
    EditorView.updateListener.of(({ docChanged, state, transactions }) => {
      if (docChanged && !transactions[0].isUserEvent("replace")) changeCell(id, { source: state.doc.toString() });
    }),
  ];
}

export function CellEditor({ cell, label }: { cell: Cell; label: string }) {
  const [parent, view] = [useRef<HTMLDivElement>(null), useRef<EditorView | null>(null)];
  const error = cell.outputs.find(({ kind }) => kind === "error")?.text;

  useLayoutEffect(() => {
    const made = (view.current = new EditorView({
      parent: parent.current!,
      doc: cell.source,
      extensions: extensions(cell),
    }));
    const stop = focus.subscribe((now) => now?.id === cell.id && now.editing && made.focus());
    return () => (stop(), made.destroy());
  }, []);

  useLayoutEffect(() => {
    const { doc } = view.current!.state;
    if (doc.toString() === cell.source) return;
    view.current!.dispatch({ changes: { from: 0, to: doc.length, insert: cell.source }, userEvent: "replace" });
  }, [cell.source]);

  useLayoutEffect(() => {
    view.current!.dispatch({
      effects: labelling.reconfigure(EditorView.contentAttributes.of({ "aria-label": label })),
    });
  }, [label]);

  useEffect(() => {
    const { line, message } = parsed<Failure>(error ?? "{}");
    if (!Number.isInteger(line) || line! < 1 || line! > view.current!.state.doc.lines) return;
    const mark = (...marks: Parameters<typeof setDiagnostics>[1]) =>
      view.current!.dispatch(setDiagnostics(view.current!.state, marks));
    const { from, to, text } = view.current!.state.doc.line(line!);
    mark({ from: from + text.length - text.trimStart().length, to, severity: "error", message: String(message) });
    return () => mark();
  }, [error]);

  return <div class="editor" ref={parent} />;
}
