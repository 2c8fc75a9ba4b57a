/** CodeMirror, set up for Python. */
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, Transaction } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { withPlainNewlines } from "../../store/examples.ts";
import "./code.css";

export interface Mark {
  line: number;
  severity: Diagnostic["severity"];
  text: string;
}

interface Props {
  label: string;
  text: string;
  marks?: Mark[];
  /** Without it, the text can only be read. */
  onChange?: (text: string) => void;
  onCheck?: () => void;
  handle?: RefObject<EditorView | null>;
}

const labelling = new Compartment();
const labelled = (label: string) => EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" });

function lineAt({ state: { doc } }: EditorView, number: number) {
  const { from, to, text } = doc.line(Math.min(Math.max(number, 1), doc.lines));
  return { from: from + text.length - text.trimStart().length, to };
}

export function goToLine(view: EditorView, number: number): void {
  const { from } = lineAt(view, number);
  view.focus();
  view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
}

export function Editor(props: Props) {
  const { label, text, marks = [], onChange } = props;
  const [parent, own, latest] = [useRef<HTMLDivElement>(null), useRef<EditorView | null>(null), useRef(props)];
  const view = props.handle ?? own;
  latest.current = props;

  useLayoutEffect(() => {
    const check = () => (latest.current.onCheck?.(), true);
    const writing = [
      [history(), indentOnInput(), indentUnit.of("    "), bracketMatching(), highlightActiveLine(), lintGutter()],
      keymap.of([{ key: "Mod-Enter", run: check }, ...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        if (docChanged && !transactions[0].isUserEvent("replace")) latest.current.onChange?.(state.doc.toString());
      }),
    ];
    const made = (view.current = new EditorView({
      parent: parent.current!,
      doc: text,
      extensions: [
        [python(), syntaxHighlighting(classHighlighter), lineNumbers(), labelling.of(labelled(label))],
        // In code that is shown for consent, nothing may hide to the right of the box, or in an unseen character.
        highlightSpecialChars(),
        onChange ? writing : [EditorState.readOnly.of(true), EditorView.lineWrapping],
      ],
    }));
    return () => made.destroy();
  }, []);

  useLayoutEffect(() => {
    const { doc } = view.current!.state;
    if (doc.toString() === withPlainNewlines(text)) return;
    view.current!.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      selection: { anchor: 0 },
      userEvent: "replace",
      annotations: Transaction.addToHistory.of(false), // or undoing would type one edit over another
    });
    view.current!.scrollDOM.scrollTop = 0;
  }, [text]);

  useEffect(() => view.current!.dispatch({ effects: labelling.reconfigure(labelled(label)) }), [label]);

  useEffect(() => {
    const shown = view.current!;
    const diagnostics = marks.map(({ line, severity, text }) => ({ ...lineAt(shown, line), severity, message: text }));
    shown.dispatch(setDiagnostics(shown.state, diagnostics));
  }, [JSON.stringify(marks)]);

  return <div class="editor" ref={parent} />;
}
