import { SelectField } from "../../components/Field.tsx";
import { Card, Intro, NoModel } from "../../components/Page.tsx";
import { summary } from "../../store/data.ts";
import { model } from "../../store/model.ts";
import { t } from "../../strings/tune.ts";
import { LossCard } from "../train/LossCard.tsx";
import { MeasuresFold } from "../train/More.tsx";
import { SampleBoard } from "../train/SampleBoard.tsx";
import "../train/train.css";
import { Adapters } from "./Adapters.tsx";
import { Editor } from "./Editor.tsx";
import { Method } from "./Method.tsx";
import { fill, form } from "./request.ts";
import "./tune.css";

function Material() {
  return (
    <Card title={t("material")}>
      <SelectField
        label={t("from")}
        value={form.value.written ? "written" : "chosen"}
        options={[
          { value: "written", label: t("written") },
          { value: "chosen", label: t("chosen", { name: summary.value?.name ?? "…" }) },
        ]}
        onChange={(choice) => fill({ written: choice === "written" })}
      />
      {form.value.written && <Editor />}
    </Card>
  );
}

export default function TuneView() {
  const info = model.value;
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      <div class="columns tune">
        <Material />
        {info ? <Method /> : <NoModel />}
      </div>
      {info?.tuned && info.settings && (
        <>
          <div class="columns">
            <LossCard />
            <SampleBoard />
          </div>
          <section class="card more">
            <MeasuresFold />
          </section>
        </>
      )}
      {info && <Adapters />}
    </>
  );
}
