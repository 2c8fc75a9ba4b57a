import { Lazy } from "../../components/Lazy.tsx";
import { Intro, NoModel } from "../../components/Page.tsx";
import { Tabs } from "../../components/Tabs.tsx";
import { route } from "../../shell/views.ts";
import { model } from "../../store/model.ts";
import { t } from "../../strings/inside.ts";
import "./inside.css";
import { RunBar } from "./RunBar.tsx";

const PAGES = {
  token: () => import("./token/TokenPage.tsx"),
  step: () => import("./step/StepPage.tsx"),
  surprise: () => import("./SurprisePage.tsx"),
  map: () => import("./MapPage.tsx"),
  growth: () => import("./GrowthPage.tsx"),
  copies: () => import("./CopiesPage.tsx"),
};
const NAMES = Object.keys(PAGES) as (keyof typeof PAGES)[];

export default function InsideView() {
  const page = NAMES.find((name) => name === route.value[1]) ?? "token";
  return (
    <div class="inside stack">
      <div class="inside-top">
        <Intro title={t(`${page}Title`)} lead={t(`${page}Lead`)} />
        {model.value && <RunBar />}
      </div>
      <Tabs label={t("pages")} view="inside" names={NAMES} current={page} title={t} />
      {model.value ? <Lazy key={page} load={PAGES[page]} /> : <NoModel />}
    </div>
  );
}
