import { NumberField, SelectField } from "../../components/Field.tsx";
import { PRESETS, RECIPES } from "../../protocol/settings.generated.ts";
import { change, choices, choose, choosePreset, draft, plan, SHAPE } from "../../store/choices.ts";
import { rangeOf } from "../../store/settings.ts";
import { t } from "../../strings/model.ts";

type Preset = keyof typeof PRESETS;
type Name = (typeof SHAPE)[number] | "steps" | "batch" | "learning_rate" | "dropout" | "seed";

const OWN_SHAPE = "own";

/** A number that follows the preset, shown as its placeholder, until the user types another. */
export function SettingField({ name, brief, disabled }: { name: Name; brief?: boolean; disabled?: boolean }) {
  const typed = draft.value.changes[name];
  return (
    <NumberField
      label={t(name)}
      hint={brief ? undefined : t(`${name}Hint`)}
      value={typeof typed === "number" ? typed : null}
      placeholder={plan.value ? { ...plan.value.config, ...plan.value.settings }[name] : undefined}
      {...rangeOf(name)}
      disabled={disabled}
      onChange={(value) => change(name, value)}
    />
  );
}

export function RecipeField() {
  return (
    <SelectField
      label={t("recipe")}
      hint={t("recipeHint")}
      value={choices.value.recipe}
      options={RECIPES.map((value) => ({ value, label: t(value) }))}
      onChange={(recipe) => choose({ recipe })}
    />
  );
}

/** The attributes of a control that chooses the size. A changed shape is a size of its own. */
export function presetChoice() {
  const { preset, changes } = choices.value;
  const own = SHAPE.some((name) => name in changes && changes[name] !== PRESETS[preset as Preset]?.[name]);
  const options = (Object.keys(PRESETS) as Preset[]).map((value) => ({
    value,
    label: t(value),
    hint: t(`${value}Hint`),
  }));
  return {
    label: t("size"),
    value: own ? OWN_SHAPE : preset,
    options: own ? [...options, { value: OWN_SHAPE, label: t("own"), hint: t("ownHint") }] : options,
    onChange: choosePreset,
  };
}
