import { Advanced } from "../../components/Advanced.tsx";
import { ChoiceCards } from "../../components/Field.tsx";
import { Intro } from "../../components/Page.tsx";
import { isHidden } from "../../store/access.ts";
import { choose, draft } from "../../store/choices.ts";
import { t } from "../../strings/model.ts";
import { Blueprint } from "./Blueprint.tsx";
import { presetChoice, RecipeField, SettingField } from "./SettingField.tsx";

export default function ModelView() {
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      <ChoiceCards {...presetChoice()} />
      <Blueprint>
        {!isHidden("settings") && (
          <Advanced>
            <RecipeField />
            <SettingField name="steps" />
            <SettingField name="batch" />
            <SettingField name="learning_rate" />
            <SettingField name="dropout" />
            <SettingField name="seed" />
          </Advanced>
        )}
        {!isHidden("settings") && Object.keys(draft.value.changes).length > 0 && (
          <div class="row">
            <button onClick={() => choose({ changes: {}, turns: [] })}>{t("reset")}</button>
          </div>
        )}
      </Blueprint>
    </>
  );
}
