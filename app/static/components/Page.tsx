/** The pieces that every view is laid out with. */
import type { ComponentChildren } from "preact";
import { t } from "../strings/shell.ts";

export function Intro({ title, lead }: { title: string; lead: string }) {
  return (
    <div class="intro">
      <h1>{title}</h1>
      <p>{lead}</p>
    </div>
  );
}

interface Titled {
  title: string;
  /** Shown opposite the title. */
  aside?: ComponentChildren;
  /** "board" is the chalkboard, for what the model writes. */
  class?: string;
  children: ComponentChildren;
}

export function Card({ title, aside, class: extra = "", children }: Titled) {
  return (
    <section class={`card ${extra}`}>
      <div class="card-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** One figure in a `<dl class="stats">`. */
export function Stat(props: { label: ComponentChildren; class?: string; children: ComponentChildren }) {
  return (
    <div class={props.class}>
      <dt>{props.label}</dt>
      <dd>{props.children}</dd>
    </div>
  );
}

export function NoModel() {
  return (
    <section class="card empty">
      <h2>{t("noModel")}</h2>
      <p>{t("noModelHint")}</p>
      <a class="button primary" href="#train">
        {t("toTrain")}
      </a>
      <a href="#models">{t("toReady")}</a>
    </section>
  );
}
