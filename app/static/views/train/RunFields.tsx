import { useState } from "preact/hooks";
import { CheckField, NumberField, SelectField, TextField } from "../../components/Field.tsx";
import { globsIn, SETTINGS, type Setting } from "../../store/link.ts";
import { rangeOf } from "../../store/settings.ts";
import { t as modelText } from "../../strings/model.ts";
import { t } from "../../strings/run.ts";

interface Props {
  changes: Record<string, unknown>;
  /** What each setting is when it is left alone. */
  usual: Partial<Record<Setting, unknown>>;
  change: (name: Setting, value: unknown) => void;
  /** Those that mean nothing to this kind of run. */
  except?: readonly Setting[];
}

/** The settings that a new run and a fine-tuning share. */
export function RunFields({ changes, usual, change, except = [] }: Props) {
  const applies = (name: Setting) => !except.includes(name);
  const [globs, setGlobs] = useState((changes.trainable as string[] | undefined)?.join(" ") ?? "");
  const number = (name: Setting) => ({
    value: typeof changes[name] === "number" ? changes[name] : null,
    placeholder: typeof usual[name] === "number" ? usual[name] : undefined,
    ...rangeOf(name),
    onChange: (value: number | null) => change(name, value),
  });
  return (
    <>
      {(["learning_rate", "batch", "dropout", "seed"] as const).map((name) => (
        <NumberField key={name} label={modelText(name)} hint={modelText(`${name}Hint`)} {...number(name)} />
      ))}
      {(["layer_drop", "label_smoothing", "weight_decay", "clip", "warmup", "decay", "accumulate"] as const)
        .filter(applies)
        .map((name) => (
          <NumberField key={name} label={t(name)} hint={t(`${name}Hint`)} {...number(name)} />
        ))}
      <SelectField
        label={t("precision")}
        hint={t("precisionHint")}
        value={String(changes.precision ?? "auto")}
        options={SETTINGS.precision.options.map((value) => ({ value, label: t(value) }))}
        onChange={(value) => change("precision", value === "auto" ? null : value)}
      />
      <TextField
        label={t("trainable")}
        hint={t("trainableHint")}
        value={globs}
        onChange={(text) => {
          setGlobs(text);
          change("trainable", globsIn(text).length ? globsIn(text) : null);
        }}
      />
      {(["keep_best", "orthogonal", "recompute"] as const).filter(applies).map((name) => (
        <CheckField
          key={name}
          label={t(name)}
          hint={t(`${name}Hint`)}
          value={changes[name] === true}
          onChange={(on) => change(name, on || null)}
        />
      ))}
    </>
  );
}
