import { NumberField } from "../../components/Field.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Card } from "../../components/Page.tsx";
import { LONGEST_NAME, runs, type Run } from "../../store/workspace/records.ts";
import { modelId } from "../../store/hand.ts";
import { attempt } from "../../store/notices.ts";
import { phase } from "../../store/run.ts";
import { formatNumber, formatSeconds } from "../../strings/catalogue.ts";
import { t } from "../../strings/compare.ts";
import { formatLoss } from "../../strings/figures.ts";
import { COLOURS, drawn, nameOf, tick } from "./drawn.ts";
import { energyOf, LAPTOP_WATTS, setWatts, typedWatts } from "./energy.ts";

const HEADINGS = ["name", "text", "steps", "training", "validation", "time", "energy"] as const;

function Row({ run }: { run: Run }) {
  const { id, number, losses } = run;
  const [name, seconds] = [nameOf(run), run.seconds.at(-1) ?? 0];
  const colour = drawn.value.find((each) => each.run.id === id)?.colour;
  return (
    <tr>
      <th scope="row">
        <div class="run-name">
          <input
            type="checkbox"
            aria-label={t("show", { name })}
            style={colour && { accentColor: `var(${colour})` }}
            checked={Boolean(colour)}
            onChange={({ currentTarget }) => tick(id, currentTarget.checked)}
          />
          <input
            aria-label={t("nameOf", { number })}
            defaultValue={run.name}
            placeholder={t("run", { number })}
            maxLength={LONGEST_NAME}
            onInput={({ currentTarget }) => runs.change(id, { name: currentTarget.value })}
          />
        </div>
      </th>
      <td>{String(run.facts.text)}</td>
      <td>{formatNumber(losses.length)}</td>
      <td>{formatLoss(run.loss)}</td>
      <td>{formatLoss(run.validation.at(-1)?.[1])}</td>
      <td>{formatSeconds(seconds)}</td>
      <td>{energyOf(seconds)}</td>
      <td>
        <button
          class="quiet icon-only"
          aria-label={t("deleteRun", { name })}
          disabled={modelId.value === id && phase.value !== "idle"}
          onClick={({ currentTarget }) => {
            if (!confirm(t("sure", { name }))) return;
            currentTarget.closest<HTMLElement>(".run-table")!.focus(); // or the keyboard would lose its place
            void attempt(() => runs.remove(id));
          }}
        >
          <Icon name="close" />
        </button>
      </td>
    </tr>
  );
}

export function RunTable() {
  return (
    <Card title={t("runs")} aside={<small>{t("most", { most: COLOURS.length })}</small>}>
      <div class="scroll run-table" role="group" aria-label={t("runs")} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {HEADINGS.map((heading) => (
                <th key={heading} scope="col">
                  {t(heading)}
                </th>
              ))}
              <th scope="col">
                <span class="visually-hidden">{t("delete")}</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {runs.entries.value.map((run) => (
              <Row key={run.id} run={run} />
            ))}
          </tbody>
        </table>
      </div>
      <div class="watts">
        <NumberField
          label={t("watts")}
          hint={t("wattsHint")}
          value={typedWatts.value}
          placeholder={LAPTOP_WATTS}
          min={1}
          onChange={setWatts}
        />
      </div>
    </Card>
  );
}
