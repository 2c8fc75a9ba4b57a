import { useLayoutEffect } from "preact/hooks";
import { Field, SelectField } from "../../components/Field.tsx";
import { Fold } from "../../components/Fold.tsx";
import { Lazy } from "../../components/Lazy.tsx";
import { Card, Intro, NoModel } from "../../components/Page.tsx";
import { Tabs } from "../../components/Tabs.tsx";
import { route } from "../../shell/views.ts";
import { isHidden } from "../../store/access.ts";
import { sourceIn } from "../../store/code.ts";
import { questions } from "../../store/conversations.ts";
import { summary } from "../../store/data.ts";
import { model } from "../../store/model.ts";
import { t } from "../../strings/tune.ts";
import { ScoreCard } from "../data/slots/results.tsx";
import { LossCard } from "../train/LossCard.tsx";
import { MeasuresFold } from "../train/More.tsx";
import { SampleBoard } from "../train/SampleBoard.tsx";
import "../train/train.css";
import { Adapters } from "./Adapters.tsx";
import { Editor } from "./Editor.tsx";
import { Method } from "./Method.tsx";
import { Picks } from "./Picks.tsx";
import { method, METHODS, own, setOwn, showsRun } from "./request.ts";
import RewardCard from "./RewardCard.tsx";
import "./tune.css";

const rewardFile = async () => ({ default: (await import("./TuningFile.tsx")).RewardFile });
const loopFile = async () => ({ default: (await import("./TuningFile.tsx")).LoopFile });

function Source() {
  return (
    <SelectField
      label={t("from")}
      value={own.value.written ? "written" : "chosen"}
      options={[
        { value: "written", label: t(`${method.value}Written`) },
        { value: "chosen", label: t("chosen", { name: summary.value?.name ?? "…" }) },
      ]}
      onChange={(choice) => setOwn({ written: choice === "written" })}
    />
  );
}

function Questions() {
  return (
    <Field label={t("questions")} hint={t("questionsHint")}>
      {(control) => (
        <textarea
          {...control}
          rows={6}
          value={questions.value ?? ""}
          onInput={({ currentTarget }) => (questions.value = currentTarget.value)}
        />
      )}
    </Field>
  );
}

function Material() {
  const { written } = own.value;
  return method.value === "reinforce" ? (
    <Card title={t("whatReward")}>
      <Lazy load={rewardFile} />
      <Fold title={t("practice")}>
        <Source />
        {written && <Questions />}
      </Fold>
    </Card>
  ) : (
    <Card title={t(method.value === "dpo" ? "whatPicks" : "material")}>
      <Source />
      {written && (method.value === "dpo" ? <Picks /> : <Editor />)}
    </Card>
  );
}

export default function TuneView() {
  const [info, now] = [model.value, method.value];
  useLayoutEffect(() => {
    method.value = METHODS.find((name) => name === route.value[1]) ?? method.peek();
  }, [route.value]);
  return (
    <>
      <Intro title={t("title")} lead={t(`${now}Lead`)} />
      <Tabs label={t("ways")} view="tune" names={METHODS} current={now} title={(name) => t(name)} />
      <div class={`columns tune ${now}`}>
        <Material />
        {info ? <Method key={now} /> : <NoModel />}
      </div>
      {showsRun.value && (
        <div class="columns">
          {now === "reinforce" ? (
            <RewardCard />
          ) : (
            <LossCard>{now === "dpo" && <small>{t("dpoFigures")}</small>}</LossCard>
          )}
          <SampleBoard />
        </div>
      )}
      {showsRun.value && <ScoreCard />}
      {(showsRun.value || !isHidden("code")) && (
        <section class="card more">
          {showsRun.value && <MeasuresFold />}
          {!isHidden("code") && (
            <Fold title={t(sourceIn(now) === null ? "loop" : "loopEdited", { file: `${now}.py` })}>
              <Lazy load={loopFile} />
            </Fold>
          )}
        </section>
      )}
      {info && <Adapters />}
    </>
  );
}
