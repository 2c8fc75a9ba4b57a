import { ChoiceCards } from "../../components/Field.tsx";
import { Unreadable } from "../../components/Unreadable.tsx";
import { chooseData, deleteText, source } from "../../store/data.ts";
import { attempt } from "../../store/notices.ts";
import { models, texts, type OwnText } from "../../store/workspace/records.ts";
import { formatBytes, formatTime } from "../../strings/catalogue.ts";
import { t } from "../../strings/data.ts";

function remove(own: OwnText): void {
  const used = models.entries.peek().some(({ text }) => typeof text?.source === "object" && text.source.id === own.id);
  if (confirm(t(used ? "sureUsed" : "sure", { name: own.name }))) void attempt(() => deleteText(own));
}

/** Every text that the user has brought. */
export function OwnTexts() {
  const chosen = typeof source.value === "string" ? undefined : texts.find(source.value.id);
  const options = texts.entries.value.map(({ id, name, bytes, time }) => ({
    value: id,
    label: name,
    hint: `${formatBytes(bytes)}, ${formatTime(time)}`,
  }));
  const pick = (id: string) => attempt(() => chooseData(texts.find(id)!));
  return (
    <>
      {options.length > 0 && (
        <ChoiceCards label={t("mine")} value={chosen?.id ?? ""} options={options} onChange={pick} />
      )}
      {chosen && (
        <div class="row">
          <button class="quiet" onClick={() => remove(chosen)}>
            {t("delete", { name: chosen.name })}
          </button>
        </div>
      )}
      <Unreadable ids={texts.unreadable.value} remove={(id) => attempt(() => texts.remove(id))} />
    </>
  );
}
