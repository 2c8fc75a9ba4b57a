import { useSignalEffect } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { Icon } from "../components/Icon.tsx";
import { Lazy } from "../components/Lazy.tsx";
import { Notice } from "../components/Notice.tsx";
import { Slot } from "../components/Slot.tsx";
import { pupil } from "../store/access.ts";
import { opened } from "../store/lessons/open.ts";
import { clearAway, dismiss, notices } from "../store/notices.ts";
import { t } from "../strings/shell.ts";
import { Header } from "./Header.tsx";
import "./shell.css";
import { currentView, pathViews } from "./views.ts";

const loadClassBar = () => import("../views/class/ClassBar.tsx");
const loadLesson = () => import("../views/learn/Panel.tsx");

export function App() {
  const view = currentView.value;
  const main = useRef<HTMLElement>(null);
  const shown = useRef(view);
  useSignalEffect(() => void (document.title = `${currentView.value.title()} · ChalkLM`));
  useEffect(() => {
    if (shown.current === view) return;
    shown.current = view;
    clearAway("error");
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [view]);
  const place = pathViews.value.indexOf(view);
  const next = place >= 0 && pathViews.value[place + 1];
  return (
    <>
      <button class="skip" onClick={() => main.current?.focus()}>
        {t("skip")}
      </button>
      {opened.value?.shown && (
        <button class="skip" onClick={() => document.querySelector<HTMLElement>(".lesson-panel")?.focus()}>
          {t("toLesson")}
        </button>
      )}
      <Header />
      <main ref={main} tabIndex={-1} aria-label={view.title()}>
        <div class="notices" aria-live="polite">
          {notices.value.map((message) => (
            <Notice key={message.text} {...message} onDismiss={() => dismiss(message)} />
          ))}
        </div>
        {pupil.value && <Lazy load={loadClassBar} />}
        <Slot name="shell" />
        <Lazy key={view.id} load={view.load} />
        <Slot name={view.id} />
        {next && (
          <a class="button quiet next" href={`#${next.id}`}>
            {t("next", { view: next.title() })} <Icon name="arrow" />
          </a>
        )}
      </main>
      {opened.value?.shown && <Lazy load={loadLesson} />}
      <footer>
        {t("privacy")} {t("translation")}
      </footer>
    </>
  );
}
