import { useRef } from "preact/hooks";
import type { Distribution } from "../../../protocol/inside.generated.ts";
import { formatNumber } from "../../../strings/catalogue.ts";
import { roughPercent } from "../../../strings/figures.ts";
import { visible } from "../../../strings/visible.ts";
import { t } from "../../../strings/inside-token.ts";
import { quoted, Tile } from "../Tokens.tsx";
import { seed } from "./text.ts";

const RADIUS = 100;
const WRITTEN = 0.025; // a thinner slice has no room for its token

const rim = (turn: number) => `${RADIUS * Math.sin(2 * Math.PI * turn)} ${-RADIUS * Math.cos(2 * Math.PI * turn)}`;

/** The numbers from 0 to 1 go once round it, so the pointer stands at the very number that draws the token. */
export function Wheel({
  distribution: { slices, draw, drawn },
  onAdd,
}: {
  distribution: Distribution;
  onAdd: () => void;
}) {
  const spun = useRef({ draw, turns: 0 });
  if (spun.current.draw !== draw) spun.current = { draw, turns: spun.current.turns + 2 };
  const { start, probability } = slices.find(({ id }) => id === drawn.id)!;
  const outcome = t("landed", {
    draw: formatNumber(draw, 3),
    token: quoted(drawn.label),
    from: formatNumber(start, 3),
    to: formatNumber(start + probability, 3),
    share: roughPercent(probability),
  });
  return (
    <div class="wheel">
      <svg viewBox="-104 -116 208 220" role="img" aria-label={t("wheel")}>
        <g class="disc" style={{ rotate: `${-spun.current.turns - draw}turn` }}>
          <circle r={RADIUS} />
          {slices.map(({ id, label, start, probability }, n) => (
            <g key={id} style={{ "--tone": `var(--series-${(n % 6) + 1})` }}>
              <path
                d={`M0 0L${rim(start)}A${RADIUS} ${RADIUS} 0 ${+(probability > 0.5)} 1 ${rim(start + 0.9999 * probability)}z`}
              />
              {probability >= WRITTEN && (
                <text
                  transform={`rotate(${360 * (start + probability / 2)}) translate(0 -72) rotate(${label.length > 2 ? -90 : 360 * (draw - start - probability / 2)})`}
                  font-size={label.length > 2 ? 9 : 15}
                >
                  {visible(label)}
                </text>
              )}
            </g>
          ))}
        </g>
        <circle class="hub" r={7} />
        <path class="hub" d="M-8 -114h16L0 -92z" />
      </svg>
      <div class="stack" role="status">
        <div key={draw} class={`stack ${spun.current.turns ? "arriving" : ""}`}>
          <Tile label={drawn.label} />
          <p data-testid="landed">{outcome}</p>
        </div>
      </div>
      <div class="row">
        <button onClick={() => seed.value++}>{t("spin")}</button>
        <button onClick={onAdd}>{t("add")}</button>
      </div>
    </div>
  );
}
