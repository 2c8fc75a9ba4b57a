import { Intro } from "../../components/Page.tsx";
import { t } from "../../strings/code.ts";
import { Launcher } from "../train/Launcher.tsx";
import { LossCard } from "../train/LossCard.tsx";
import { SampleBoard } from "../train/SampleBoard.tsx";
import "../train/train.css";
import { FileCard } from "./FileCard.tsx";

export default function CodeView() {
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      <Launcher />
      <div class="workbench">
        <FileCard />
        <div class="stack">
          <LossCard />
          <SampleBoard />
        </div>
      </div>
    </>
  );
}
