import { Advanced } from "../../components/Advanced.tsx";
import { ChoiceCards, SelectField } from "../../components/Field.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Card, Intro } from "../../components/Page.tsx";
import { Term } from "../../components/Term.tsx";
import { choices, choose, plan, planProblem, RECIPES } from "../../store/choices.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/model.ts";
import { presetChoice, SettingField } from "./SettingField.tsx";

export default function ModelView() {
  const count = plan.value && !planProblem.value && (
    <span>
      <Term help={t("parametersHelp")}>{t("parameters")}</Term>{" "}
      <strong data-testid="parameters">{formatNumber(plan.value.parameters)}</strong>
    </span>
  );
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      <ChoiceCards {...presetChoice()} />
      <Card title={t("shape")} aside={count}>
        <div class="fields">
          <SettingField name="layers" />
          <SettingField name="heads" />
          <SettingField name="width" />
          <SettingField name="context" />
        </div>
        {planProblem.value && <Notice kind="warning" text={planProblem.value} />}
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
      </Card>
    </>
  );
}
