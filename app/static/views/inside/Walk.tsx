import type { ComponentChildren } from "preact";
import { Icon } from "../../components/Icon.tsx";
import { Card } from "../../components/Page.tsx";
import { t } from "../../strings/inside.ts";

interface Props {
  title: string;
  story: string;
  at: number;
  count: number;
  onMove: (at: number) => void;
  children: ComponentChildren;
}

/** One stage of several, with the buttons that lead through them. After the last comes the first. */
export function Walk({ title, story, at, count, onMove, children }: Props) {
  const buttons = (
    <div class="row">
      <span role="status" class="muted">
        {at + 1} / {count}
        <span class="visually-hidden">: {title}</span>
      </span>
      <button class="icon-only back" aria-label={t("back")} onClick={() => onMove((at + count - 1) % count)}>
        <Icon name="arrow" />
      </button>
      <button class="primary" onClick={() => onMove((at + 1) % count)}>
        {t("next")} <Icon name="arrow" />
      </button>
    </div>
  );
  return (
    <Card class="walk" title={title} aside={buttons}>
      <p class="story">{story}</p>
      {children}
    </Card>
  );
}
