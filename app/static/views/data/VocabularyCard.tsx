import { useState } from "preact/hooks";
import { Field } from "../../components/Field.tsx";
import { Card } from "../../components/Page.tsx";
import { call } from "../../store/python.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/data.ts";
import { TokenChip } from "./TokenChip.tsx";
import { useTokenAnswer } from "./tokenised.ts";

export function VocabularyCard() {
  const [query, setQuery] = useState({ search: "", pages: 1 });
  const found = useTokenAnswer(
    (tokeniser, abort) => call("tokens.vocabulary", { ...tokeniser, ...query }, abort),
    [query],
  );
  const most = found?.entries[0]?.count || 1;
  return (
    <Card
      title={t("vocabulary")}
      aside={found && <small role="status">{t("matches", { count: found.matches })}</small>}
    >
      <Field label={t("search")} hint={t("searchHint")}>
        {(control) => (
          <input
            {...control}
            type="search"
            value={query.search}
            onInput={({ currentTarget }) => setQuery({ search: currentTarget.value, pages: 1 })}
          />
        )}
      </Field>
      <ol class="vocabulary" tabIndex={0} aria-label={t("vocabulary")}>
        {found?.entries.map(({ token, count }) => (
          <li key={token.id} style={{ "--share": `${(100 * count) / most}%` }}>
            <TokenChip token={token} /> <small>{formatNumber(count)}</small>
          </li>
        ))}
      </ol>
      {found && found.matches > found.entries.length && (
        <button onClick={() => setQuery({ ...query, pages: query.pages + 1 })}>{t("more")}</button>
      )}
    </Card>
  );
}
