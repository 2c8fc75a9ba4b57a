import { useComputed } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "../../components/Icon.tsx";
import type { Cell } from "../../store/workspace/notebooks.ts";
import { t } from "../../strings/notebook.ts";
import { queue } from "./book.ts";
import { CellEditor } from "./CellEditor.tsx";
import { choose, focus, insert, move, onCellKey, remove, retype, run, unfolded } from "./editing.ts";
import { Markdown } from "./Markdown.tsx";
import { Outputs } from "./Outputs.tsx";

function Tools({ cell: { id, type }, place, rendered }: { cell: Cell; place: number; rendered: boolean }) {
  const tool = (name: "moveUp" | "moveDown" | "addBelow" | "deleteCell", sign: string, action: () => void) => (
    <button class="quiet icon-only" aria-label={t(name)} title={t(name)} onClick={action}>
      {sign}
    </button>
  );
  return (
    <div class="cell-tools">
      <button
        class="quiet"
        onClick={() => (rendered ? choose(id, true) : retype(id, type === "code" ? "markdown" : "code"))}
      >
        {t(rendered ? "edit" : type === "code" ? "toText" : "toCode")}
      </button>
      {tool("moveUp", "↑", () => move(id, -1))}
      {tool("moveDown", "↓", () => move(id, 1))}
      {tool("addBelow", "+", () => insert(place + 1))}
      {tool("deleteCell", "×", () => remove(id))}
    </div>
  );
}

export function CellView({ cell, place }: { cell: Cell; place: number }) {
  const { id, type, source, outputs, count } = cell;
  const box = useRef<HTMLDivElement>(null);
  const waiting = useComputed(() => queue.value.includes(id)).value;
  const open = useComputed(() => unfolded.value.includes(id)).value;
  const rendered = type === "markdown" && !open && source.trim() !== "";
  const number = place + 1;
  useLayoutEffect(() => focus.subscribe((now) => now?.id === id && !now.editing && box.current!.focus()), [place]);
  return (
    <div
      ref={box}
      class={`cell ${type}`}
      role="group"
      aria-label={t("cell", { number })}
      aria-busy={waiting}
      tabIndex={0}
      onKeyDown={(event) => onCellKey(id, event)}
      onFocusIn={({ target }) => (focus.peek()?.id !== id || target !== box.current) && (focus.value = null)}
    >
      <div class="gutter">
        {!rendered && type !== "raw" && (
          <button class="quiet icon-only" aria-label={t("runCell", { number })} onClick={() => run(id, "stay")}>
            <Icon name="play" />
          </button>
        )}
        {type === "code" && <small>[{waiting ? "*" : (count ?? " ")}]</small>}
      </div>
      <div class="cell-body" onDblClick={() => rendered && choose(id, true)}>
        {rendered ? (
          <Markdown source={source} attachments={cell.attachments} />
        ) : (
          <div onFocusIn={() => type === "markdown" && !open && choose(id, true)}>
            <CellEditor key={type} cell={cell} label={t(type === "code" ? "codeOf" : "textOf", { number })} />
          </div>
        )}
        {outputs.length > 0 && <Outputs outputs={outputs} />}
      </div>
      <Tools {...{ cell, place, rendered }} />
    </div>
  );
}
