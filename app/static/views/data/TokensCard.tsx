import { SelectField } from "../../components/Field.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card, Stat } from "../../components/Page.tsx";
import { Term } from "../../components/Term.tsx";
import { choices, choose } from "../../store/choices.ts";
import { summary } from "../../store/data.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/data.ts";
import { TextCutter, TextToCut } from "./TextCutter.tsx";
import { notTokenised, tokeniseAgain, tokenised } from "./tokenised.ts";

const SIZES = [300, 500, 1000, 2000, 4000, 8000, 16000];

export function TokensCard() {
  const { tokeniser, vocabulary } = choices.value;
  const [made, task] = [tokenised.value, !!summary.value?.task];
  const sizes = [...new Set([...SIZES, vocabulary])].sort((a, b) => a - b);
  return (
    <Card title={t("tokens")}>
      <p class="muted">{t("tokensLead")}</p>
      <div class="fields">
        <SelectField
          label={t("tokeniser")}
          hint={task ? t("taskByCharacter") : undefined}
          disabled={task}
          value={task ? "char" : tokeniser}
          options={(["char", "bpe"] as const).map((value) => ({ value, label: t(value) }))}
          onChange={(value) => choose({ tokeniser: value })}
        />
        {tokeniser === "bpe" && !task && (
          <SelectField
            label={t("vocabularySize")}
            value={String(vocabulary)}
            options={sizes.map((size) => ({ value: String(size), label: formatNumber(size) }))}
            onChange={(value) => choose({ vocabulary: Number(value) })}
          />
        )}
      </div>
      {notTokenised.value && <Notice kind="error" text={notTokenised.value} />}
      {notTokenised.value === "" && <button onClick={tokeniseAgain}>{t("cutAgain")}</button>}
      {made?.shortfall && <Notice kind="warning" text={made.shortfall} />}
      {made && (
        <dl class="stats">
          <Stat label={t("toLearn")}>{formatNumber(made.train_tokens)}</Stat>
          <Stat label={<Term help={t(made.by_document ? "heldDocuments" : "heldTail")}>{t("heldOut")}</Term>}>
            {formatNumber(made.validation_tokens)}
          </Stat>
          <Stat label={t("vocabulary")}>
            <span data-testid="vocabulary-size">{formatNumber(made.size)}</span>
          </Stat>
        </dl>
      )}
      <TextToCut />
      {made && <TextCutter merges={made.merges} />}
    </Card>
  );
}
