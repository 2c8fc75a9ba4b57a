import { Intro } from "../../components/Page.tsx";
import { Slot } from "../../components/Slot.tsx";
import { t } from "../../strings/train.ts";
import { OldBook } from "../data/OldBook.tsx";
import { Launcher } from "./Launcher.tsx";
import { LossCard } from "./LossCard.tsx";
import { ModelBar } from "./ModelBar.tsx";
import { More } from "./More.tsx";
import { SampleBoard } from "./SampleBoard.tsx";
import "./train.css";

export default function TrainView() {
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      <Launcher />
      <OldBook />
      <div class="columns">
        <LossCard />
        <SampleBoard />
      </div>
      <Slot name="results" />
      <More />
      <ModelBar />
    </>
  );
}
