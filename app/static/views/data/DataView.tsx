import { Intro } from "../../components/Page.tsx";
import { summary } from "../../store/data.ts";
import { t } from "../../strings/data.ts";
import { OldBook } from "./OldBook.tsx";
import "./data.css";
import { Preview } from "./Preview.tsx";
import { SizeWarning } from "./SizeWarning.tsx";
import { Sources } from "./Sources.tsx";
import { TokensCard } from "./TokensCard.tsx";
import { VocabularyCard } from "./VocabularyCard.tsx";

export default function DataView() {
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      <OldBook />
      <div class="columns">
        <Sources />
        <Preview />
      </div>
      <SizeWarning />
      {summary.value && (
        <div class="columns">
          <TokensCard />
          <VocabularyCard />
        </div>
      )}
    </>
  );
}
