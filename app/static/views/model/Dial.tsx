import type { GPTConfig } from "../../protocol/shared.generated.ts";
import { change, choices, plan } from "../../store/choices.ts";
import { t } from "../../strings/blueprint.ts";
import { SettingField } from "./SettingField.tsx";

type Shape = Pick<GPTConfig, "layers" | "heads" | "width" | "context">;

const upTo = (most: number) => Array.from({ length: most + 1 }, (_, n) => n);

/** The values that the buttons step through. Each head gets an even share of the width. */
const STOPS: Record<keyof Shape, (shape: Shape) => number[]> = {
  layers: () => upTo(48),
  heads: ({ width }) => upTo(32).filter((heads) => width % (2 * heads) === 0),
  width: ({ heads }) =>
    upTo(2048).filter((width) => width && width % (2 * heads) === 0 && width % (width < 64 ? 16 : 32) === 0),
  context: () => upTo(11).map((power) => 2 ** power),
};

/** A number of the model's shape, with a button on each side that leads only to shapes that work. */
export function Dial({ name }: { name: keyof Shape }) {
  const turn = (up: boolean) => {
    if (!plan.value) return;
    const shape = { ...plan.value.config, ...choices.value.changes } as Shape;
    const stops = STOPS[name](shape).filter((value) => (up ? value > shape[name] : value < shape[name]));
    if (stops.length) change(name, stops.at(up ? 0 : -1));
  };
  return (
    <div class="dial">
      <SettingField name={name} />
      <button class="icon-only less" aria-label={t(`${name}Less`)} onClick={() => turn(false)}>
        −
      </button>
      <button class="icon-only more" aria-label={t(`${name}More`)} onClick={() => turn(true)}>
        +
      </button>
    </div>
  );
}
