import { NumberField, SelectField } from "../../components/Field.tsx";
import { change, choices, choose, plan, PRESETS, RECIPES, SHAPE, type NUMBERS } from "../../store/choices.ts";
import { t } from "../../strings/model.ts";

type Name = (typeof NUMBERS)[number];

const FRACTIONS: Name[] = ["rate", "dropout"];

/** A number that follows the preset, shown as its placeholder, until the user types another. */
export function SettingField({ name, brief, disabled }: { name: Name; brief?: boolean; disabled?: boolean }) {
  const typed = choices.value.changes[name];
  return (
    <NumberField
      label={t(name)}
      hint={brief ? undefined : t(`${name}Hint`)}
      value={typeof typed === "number" ? typed : null}
      placeholder={plan.value ? { ...plan.value.config, ...plan.value.settings }[name] : undefined}
      min={0}
      step={FRACTIONS.includes(name) ? "any" : 1}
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

/** The attributes of a control that chooses the preset. A new size brings its own shape. */
export function presetChoice() {
  return {
    label: t("size"),
    value: choices.value.preset,
    options: PRESETS.map((value) => ({ value, label: t(value), hint: t(`${value}Hint`) })),
    onChange(preset: string) {
      const kept = Object.entries(choices.value.changes).filter(([name]) => !SHAPE.includes(name));
      choose({ preset, changes: Object.fromEntries(kept) });
    },
  };
}
