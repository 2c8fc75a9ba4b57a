/** The stages of a step that are about the text. */
import type { Prediction, Text } from "../../../protocol/learnt.generated.ts";
import { formatNumber } from "../../../strings/catalogue.ts";
import { roughPercent } from "../../../strings/figures.ts";
import { visible } from "../../../strings/visible.ts";
import { t } from "../../../strings/inside-step.ts";
import { spoken, Tile } from "../Tokens.tsx";

const SHOWN = 36;
const TALLEST_LOSS = 6;

/** In a conversation only the answers count, so the picture begins just before the first. */
function excerpt({ predictions }: Text): Prediction[] {
  const start = Math.max(predictions.findIndex(({ counts }) => counts) - 4, 0);
  return predictions.slice(start, start + SHOWN);
}

export function Batch({ texts, chosen, onChoose }: { texts: Text[]; chosen: Text; onChoose: (row: number) => void }) {
  return (
    <fieldset class="batch">
      <legend>{t("pick")}</legend>
      {texts.map((text, n) => (
        <label key={n} class="choice">
          <input type="radio" name="batch-text" checked={text === chosen} onChange={() => onChoose(n)} />
          <code>
            {[text.first, ...text.predictions.map(({ target }) => target)]
              .map(({ label }) => label.replace(/[^ ]+/g, visible))
              .join("")}
          </code>
        </label>
      ))}
    </fieldset>
  );
}

export function Predictions({ text }: { text: Text }) {
  const shown = excerpt(text);
  const counted = shown.filter(({ counts }) => counts);
  const right = ({ guess, target }: Prediction) => guess.id === target.id;
  return (
    <>
      <ol class="columns-of predictions">
        <li class="key" aria-hidden="true">
          <small>{t("truth")}</small>
          <small>{t("guess")}</small>
        </li>
        {shown.map((one, n) => (
          <li key={n} class={!one.counts ? "ignored" : right(one) ? "right" : "wrong"}>
            <Tile label={one.target.label} />
            <span class="visually-hidden">{t("guess")}</span>
            <Tile label={one.guess.label} />
            <span class="verdict">{one.counts ? (right(one) ? "✓" : "✗") : "–"}</span>
          </li>
        ))}
      </ol>
      <p data-testid="right">{t("rightCount", { right: counted.filter(right).length, all: counted.length })}</p>
    </>
  );
}

/** A bar for each token's loss. With `after`, beside the loss that it would have after the update. */
export function Losses({ text, after }: { text: Text; after?: boolean }) {
  const bar = (loss: number) => ({ height: `${100 * Math.min(loss / TALLEST_LOSS, 1)}%` });
  return (
    <>
      <ol class="columns-of losses">
        {excerpt(text).map(({ target, counts, loss, loss_after }, n) => {
          const values = { token: spoken(target.label), share: roughPercent(Math.exp(-loss)) };
          const [was, now] = [loss, loss_after].map((value) => formatNumber(value, 2));
          const note = counts ? t(after ? "lossChange" : "lossOf", { ...values, was, now }) : t("ignored", values);
          return (
            <li key={n} title={note} class={counts ? "" : "ignored"}>
              <span class="tower" role="img" aria-label={note}>
                {counts && <i style={bar(loss)} />}
                {counts && after && <b style={bar(loss_after)} />}
              </span>
              <Tile label={target.label} />
              {!after && <small aria-hidden="true">{counts ? formatNumber(loss, 1) : "–"}</small>}
            </li>
          );
        })}
      </ol>
      {after && (
        <small class="bar-key">
          <i /> {t("lossBefore")} <b /> {t("lossAfter")}
        </small>
      )}
    </>
  );
}
