/** The model from left to right. It is drawn from a trace, so it suits any model's code. */
import type { ComponentChildren } from "preact";
import { Term } from "../../components/Term.tsx";
import type { Architecture, Piece, Stack } from "../../protocol/inside.generated.ts";
import { formatBytes, formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/blueprint.ts";
import { Dial } from "./Dial.tsx";

const MOST_SHEETS = 7;

export const dimensions = (shape: number[]) => shape.map((size) => formatNumber(size)).join(" × ");

function table({ weights }: Piece) {
  const found = weights.find(({ shape }) => shape.length === 2);
  return found && t("table", { shape: dimensions(found.shape) });
}

/** A grid that grows with what it stands for, though more slowly. */
function Grid({ rows, columns }: { rows: number; columns: number }) {
  const cells = (size: number, most: number) => Math.min(Math.max(Math.round(Math.sqrt(size) * 0.75), 1), most);
  return <span class="grid" style={{ "--rows": cells(rows, 12), "--columns": cells(columns, 20) }} />;
}

function Picture({ piece: { kind, heads, neurons, shape } }: { piece: Piece }) {
  const marks = (count: number) => Array.from({ length: count }, (_, n) => <i key={n} />);
  if (kind === "attention") return <span class="heads">{marks(Math.min(heads, 16))}</span>;
  if (kind === "mlp") return <span class="dots">{marks(Math.min(Math.ceil(neurons / 24), 66))}</span>;
  return shape && <Grid rows={shape[0]} columns={shape.at(-1)!} />;
}

function Box({ piece, note }: { piece: Piece; note?: string }) {
  const { kind, name, heads, neurons, shape, parameters, bytes, residual } = piece;
  const inside = heads ? t("heads", { count: heads }) : neurons ? t("neurons", { count: neurons }) : note;
  return (
    <div class={`piece ${kind} ${residual ? "residual" : ""}`} data-testid={`piece-${kind}`}>
      <h3>
        <Term help={t(`${kind}Help`)} entry={kind === "other" ? "layer" : kind === "head" ? "logits" : kind}>
          {kind === "other" ? name.replace(/.*\.(?=\D)/, "") : t(kind)}
        </Term>
      </h3>
      <div class="picture" aria-hidden="true">
        <Picture piece={piece} />
      </div>
      {inside && <small>{inside}</small>}
      {shape && <small>{t("gives", { shape: dimensions(shape) })}</small>}
      <small class="cost">
        <strong>{t("cost", { count: parameters })}</strong> {formatBytes(bytes)}
      </small>
    </div>
  );
}

function Layers({ stack: { count, pieces, parameters } }: { stack: Stack }) {
  const sheet = (n: number) => `${0.22 * n}rem ${-0.22 * n}rem 0`;
  const sheets = Array.from({ length: Math.min(count - 1, MOST_SHEETS) }, (_, n) => sheet(n + 1));
  const boxShadow = sheets.map((offset) => `${offset} -1px var(--surface), ${offset} var(--edge)`).join();
  return (
    <div class="layers" style={{ boxShadow }}>
      <p>
        <strong>{t("layer", { count })}</strong> <small>{t("cost", { count: parameters })}</small>
      </p>
      <div>
        {pieces.map((piece) => (
          <Box key={piece.name} piece={piece} />
        ))}
      </div>
    </div>
  );
}

function Column({ dials, children }: { dials?: ComponentChildren; children: ComponentChildren }) {
  return (
    <li>
      <div class="drawn">{children}</div>
      <div class="dials">{dials}</div>
    </li>
  );
}

/** The dials are there before the model is, and stay while the choices give none. */
export function Diagram({ model, editable }: { model?: Architecture; editable: boolean }) {
  const dials = (...names: Parameters<typeof Dial>[0]["name"][]) =>
    editable && names.map((name) => <Dial key={name} name={name} />);
  return (
    <ol class="diagram">
      <Column dials={dials("context")}>
        {model && (
          <div class="piece text">
            <h3>{t("text")}</h3>
            <div class="picture" aria-hidden="true">
              <Grid rows={model.context} columns={1} />
            </div>
            <small>{t("tokens", { count: model.context })}</small>
          </div>
        )}
      </Column>
      <Column dials={dials("width")}>{model && <Box piece={model.embedding} note={table(model.embedding)} />}</Column>
      <Column dials={dials("heads", "layers")}>
        {model?.stacks.map((stack, n) => (
          <Layers key={n} stack={stack} />
        ))}
        {!model?.stacks.length && <p class="layers blank">{t(model ? "noLayers" : "drawing")}</p>}
      </Column>
      <Column>{model && <Box piece={model.head} note={model.tied ? t("tied") : table(model.head)} />}</Column>
    </ol>
  );
}
