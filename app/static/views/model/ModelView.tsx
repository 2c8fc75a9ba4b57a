import { Advanced } from "../../components/Advanced.tsx";
import { ChoiceCards, SelectField } from "../../components/Field.tsx";
import { Intro } from "../../components/Page.tsx";
import { choices, choose, RECIPES } from "../../store/choices.ts";
import { t } from "../../strings/model.ts";
import { Blueprint } from "./Blueprint.tsx";
import { presetChoice, SettingField } from "./SettingField.tsx";

export default function ModelView() {
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      <ChoiceCards {...presetChoice()} />
      <Blueprint>
        <Advanced>
          <SelectField
            label={t("recipe")}
            hint={t("recipeHint")}
            value={choices.value.recipe}
            options={RECIPES.map((value) => ({ value, label: t(value) }))}
            onChange={(recipe) => choose({ recipe })}
          />
          <SettingField name="steps" />
          <SettingField name="batch" />
          <SettingField name="rate" />
          <SettingField name="dropout" />
          <SettingField name="seed" />
        </Advanced>
        {Object.keys(choices.value.changes).length > 0 && (
          <div class="row">
            <button onClick={() => choose({ changes: {} })}>{t("reset")}</button>
          </div>
        )}
      </Blueprint>
    </>
  );
}
