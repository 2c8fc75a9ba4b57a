import { SelectField } from "../../components/Field.tsx";
import { deleteEdit, editIn, edits, show, showExample, shown, type Edit, type EditedFile } from "../../store/code.ts";
import { EXAMPLES, FIRST_REWARD } from "../../store/examples.ts";
import { attempt } from "../../store/notices.ts";
import { t } from "../../strings/code.ts";

const titleOf = (example: string) => (t.has(example) ? t(example) : example);
const nameOf = ({ number, example }: Edit) =>
  example ? t("editOf", { number, example: titleOf(example) }) : t("edit", { number });

/** Chooses what one file of the editor shows: an example, or one of the user's edits. */
export function Versions({ file }: { file: EditedFile }) {
  const [current, own] = [editIn(file), edits.value.filter((edit) => edit.file === file)];
  const examples = [...EXAMPLES].filter(([, files]) => file in files).map(([name]) => name);
  const none = { value: "", label: t("choose") };
  const remove = (edit: Edit) => {
    if (!confirm(t("sure", { name: nameOf(edit) }))) return;
    deleteEdit(edit.id);
    show(file, {});
  };
  return (
    <div class="row action versions">
      {examples.length > 0 && (
        <SelectField
          label={t("example")}
          value={current ? "" : (shown[file].value.example?.name ?? (file === "reward" ? FIRST_REWARD : ""))}
          options={[none, ...examples.map((name) => ({ value: name, label: titleOf(name) }))]}
          onChange={(name) => (name ? attempt(() => showExample(name)) : show(file, {}))}
        />
      )}
      <SelectField
        label={t("edits")}
        value={current?.id ?? ""}
        options={[
          own.length ? none : { value: "", label: t("noEdits") },
          ...own.map((edit) => ({ value: edit.id, label: nameOf(edit) })),
        ]}
        onChange={(id) => show(file, { edit: id || null })}
      />
      <button class="quiet" disabled={!current} onClick={() => remove(current!)}>
        {t("deleteEdit")}
      </button>
    </div>
  );
}
