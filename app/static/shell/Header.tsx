import { Icon } from "../components/Icon.tsx";
import { BACK_ENDS, device } from "../store/device.ts";
import { language, theme } from "../store/preferences.ts";
import { pythonState } from "../store/python.ts";
import { phase } from "../store/run.ts";
import { LANGUAGES, nameOf } from "../strings/languages.ts";
import { t } from "../strings/shell.ts";
import logo from "./logo.svg";
import { currentView, listedViews, pathViews, views } from "./views.ts";

function Link({ view, number }: { view: (typeof views)[number]; number?: number }) {
  return (
    <li>
      <a href={`#${view.id}`} aria-current={view === currentView.value ? "page" : undefined}>
        {number && (
          <span class={`number ${view.id === "train" && phase.value !== "idle" ? "busy" : ""}`} aria-hidden="true">
            {number}
          </span>
        )}
        {view.title()}
      </a>
    </li>
  );
}

function DeviceChip() {
  const found = pythonState.value === "lost" ? null : device.value;
  const waiting = pythonState.value === "lost" ? t("stopped") : t("starting");
  return (
    <span class={`chip device ${found ? "ready" : pythonState.value}`} title={found?.description}>
      {found && <span class="visually-hidden">{t("runsOn")} </span>}
      <span data-testid="backend">{found ? (BACK_ENDS[found.name] ?? found.name) : waiting}</span>
    </span>
  );
}

export function Header() {
  const others = listedViews.value.filter((view) => !pathViews.value.includes(view));
  const dark = theme.value === "dark";
  return (
    <header class="top">
      <div class="top-row">
        <span class="brand">
          <img src={logo} alt="" width="32" height="32" /> ChalkLM
        </span>
        {others.length > 0 && (
          <nav class="others" aria-label={t("more")}>
            <ul>
              {others.map((view) => (
                <Link key={view.id} view={view} />
              ))}
            </ul>
          </nav>
        )}
        <div class="tools">
          <DeviceChip />
          <select
            aria-label={t("language")}
            value={language.value}
            onChange={(event) => (language.value = event.currentTarget.value)}
          >
            {LANGUAGES.map((tag) => (
              <option key={tag} value={tag} lang={tag}>
                {nameOf(tag)}
              </option>
            ))}
          </select>
          <button
            class="quiet icon-only"
            aria-label={t("dark")}
            aria-pressed={dark}
            onClick={() => (theme.value = dark ? "light" : "dark")}
          >
            <Icon name={dark ? "sun" : "moon"} />
          </button>
          {/* In a tab of its own, so that a run goes on. */}
          <a
            class="button quiet icon-only"
            href="help/index.html"
            target="_blank"
            aria-label={t("help")}
            title={t("help")}
          >
            <Icon name="help" />
          </a>
        </div>
      </div>
      <nav class="path" aria-label={t("path")}>
        <ol>
          {pathViews.value.map((view, i) => (
            <Link key={view.id} view={view} number={i + 1} />
          ))}
        </ol>
      </nav>
    </header>
  );
}
