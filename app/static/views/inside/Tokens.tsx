/** Tokens, alone and as a text in which one is chosen. */
import { useEffect, useId, useRef } from "preact/hooks";
import type { Guess } from "../../protocol/inside.generated.ts";
import { maskedPieces } from "../../store/masking.ts";
import { roughPercent } from "../../strings/figures.ts";
import { visible } from "../../strings/visible.ts";
import { t } from "../../strings/inside.ts";

/** For a screen reader, which would pass over a space. */
export const spoken = (label: string) =>
  label === " " ? t("space") : label === "\n" ? t("lineBreak") : label.trim() || visible(label);

export const quoted = (label: string) => t("quoted", { token: visible(label) });

export function Tile({ label }: { label: string }) {
  const named = label.trim() ? {} : ({ role: "img", "aria-label": spoken(label) } as const);
  return (
    <span class="tile" {...named}>
      {visible(label)}
    </span>
  );
}

export function Meter({ share }: { share: number }) {
  return (
    <span class="meter" aria-hidden="true">
      <i style={{ width: `${100 * Math.min(Math.max(share, 0), 1)}%` }} />
    </span>
  );
}

export function Guesses({ guesses, label }: { guesses: Omit<Guess, "id">[]; label: string }) {
  return (
    <ol class="ranking" aria-label={label}>
      {guesses.map((guess, n) => (
        <li key={n}>
          <Tile label={guess.label} /> <Meter share={guess.probability} />{" "}
          <span>{roughPercent(guess.probability)}</span>
        </li>
      ))}
    </ol>
  );
}

export const LeftOut = ({ unknown }: { unknown?: string[] }) =>
  unknown?.length ? <small role="status">{t("leftOut", { list: unknown.map(visible).join(" ") })}</small> : null;

interface Shown {
  label: string;
  /** From 0 to 1: how strongly it is coloured. */
  shade?: number;
  /** What the colour says, in words. */
  note?: string;
  class?: string;
  /** Whether a new line follows it. */
  breaks?: boolean;
}

interface Props {
  tokens: Shown[];
  chosen: number;
  onChoose: (place: number) => void;
  label: string;
  class?: string;
}

/** One stop for the Tab key. The arrows move along the text. */
export function TokenText({ tokens, chosen, onChoose, label, ...rest }: Props) {
  const [id, box] = [useId(), useRef<HTMLDivElement>(null)];
  useEffect(() => {
    const [list, option] = [box.current!, document.getElementById(`${id}-${chosen}`)];
    if (!option) return;
    const lowest = option.offsetTop + 1.2 * option.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), option.offsetTop);
  }, [chosen]);
  const labels = maskedPieces(tokens.map((token) => token.label));
  const move = (event: KeyboardEvent) => {
    const [back, on] = [chosen - 1, chosen + 1];
    const place = { ArrowLeft: back, ArrowUp: back, ArrowRight: on, ArrowDown: on, Home: 0, End: Infinity }[event.key];
    if (place === undefined) return;
    event.preventDefault();
    onChoose(Math.min(Math.max(place, 0), tokens.length - 1));
  };
  return (
    <div
      ref={box}
      class={`token-text ${rest.class ?? ""}`}
      role="listbox"
      aria-orientation="horizontal"
      aria-label={label}
      aria-activedescendant={tokens[chosen] && `${id}-${chosen}`}
      tabIndex={0}
      onKeyDown={move}
    >
      {tokens.map((token, place) => (
        <span
          key={place}
          id={`${id}-${place}`}
          role="option"
          aria-selected={place === chosen}
          aria-label={[spoken(labels[place]), token.note].filter(Boolean).join(", ")}
          title={token.note}
          class={`${token.class ?? ""} ${token.label.trim() ? "" : "gap"} ${token.breaks ? "breaks" : ""}`}
          style={{ "--shade": token.shade ?? 0 }}
          onClick={() => onChoose(place)}
        >
          {visible(labels[place])}
        </span>
      ))}
    </div>
  );
}
