import { useEffect } from "preact/hooks";
import { Fold } from "../../components/Fold.tsx";
import { Intro, NoModel } from "../../components/Page.tsx";
import { route } from "../../shell/views.ts";
import { modelId } from "../../store/hand.ts";
import { model } from "../../store/model.ts";
import { t } from "../../strings/talk.ts";
import { Beams } from "./Beams.tsx";
import { Board } from "./Board.tsx";
import { Probabilities } from "./Probabilities.tsx";
import { chatting, chooseMode, wantsComparison } from "./exchange.ts";
import { Likeness } from "./Likeness.tsx";
import { PromptForm } from "./PromptForm.tsx";
import "./talk.css";

export default function TalkView() {
  useEffect(() => {
    if (route.value[1] !== "compare") return;
    wantsComparison.value = true;
    chooseMode(null);
  }, [route.value]);
  return (
    <>
      <Intro title={t(chatting.value ? "chatTitle" : "title")} lead={t(chatting.value ? "chatLead" : "lead")} />
      {model.value ? (
        <>
          <div class="columns">
            <PromptForm />
            <Board />
          </div>
          <section key={modelId.value} class="card more">
            <Fold title={t("probabilities")}>
              <Probabilities />
            </Fold>
            <Fold title={t("beams")}>
              <Beams />
            </Fold>
            <Fold title={t("likeness")}>
              <Likeness />
            </Fold>
          </section>
        </>
      ) : (
        <NoModel />
      )}
    </>
  );
}
