/** Labelled controls. */
import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import { faultOf, type Range } from "../store/settings.ts";
import { formatNumber } from "../strings/catalogue.ts";
import { t } from "../strings/shell.ts";

interface Labelled {
  label: string;
  hint?: string;
  disabled?: boolean;
}

interface ControlProps {
  id: string;
  "aria-describedby"?: string;
  disabled?: boolean;
}

/** `children` makes the control, given the attributes that tie it to its label and hint. */
export function Field(props: Labelled & { children: (control: ControlProps) => ComponentChildren }) {
  const { label, hint, disabled, children } = props;
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, disabled, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** As people write them: 0,001 and 0.001; 2 000 and 2,000. NaN if it is no number, and null if it is empty. */
function numberIn(text: string, whole = false): number | null {
  const plain = text.replace(/\s/g, "").replace("−", "-");
  if (whole && /^[1-9]\d{0,2}([,.]\d{3})+$/.test(plain)) return Number(plain.replace(/[,.]/g, ""));
  return plain ? Number(plain.replace(",", ".")) : null;
}

/**
 * An empty box is null, and shows `placeholder`. It is a box for text, since one for numbers drops a decimal comma
 * unseen. What is no number counts as nothing, and is wiped when the box is left.
 */
export function NumberField(
  props: Labelled & Range & { value: number | null; placeholder?: number; onChange: (value: number | null) => void },
) {
  const { value, placeholder, onChange, whole, min, max, hint, ...labels } = props;
  const [typed, setTyped] = useState("");
  const usable = (text: string) => (Number.isFinite(numberIn(text, whole)) ? numberIn(text, whole) : null);
  const text = usable(typed) === value ? typed : String(value ?? "");
  const wanted = text.trim() ? faultOf(numberIn(text, whole), { whole, min, max }) : null;
  return (
    <Field {...labels} hint={wanted ? t("giveInstead", { wanted }) : hint}>
      {(control) => (
        <input
          {...control}
          inputMode={whole ? "numeric" : "decimal"}
          autocomplete="off"
          aria-invalid={Boolean(wanted)}
          placeholder={placeholder?.toString()}
          value={text}
          onInput={({ currentTarget }) => {
            setTyped(currentTarget.value);
            onChange(usable(currentTarget.value));
          }}
          onBlur={() => value === null && setTyped("")}
        />
      )}
    </Field>
  );
}

interface Limits {
  min?: number;
  max?: number;
  step?: number;
}

export function SliderField(props: Labelled & Limits & { value: number; onChange: (value: number) => void }) {
  const { value, onChange, min, max, step, ...labels } = props;
  return (
    <Field {...labels}>
      {(control) => (
        <div class="slider">
          <input
            type="range"
            {...{ ...control, min, max, step, value }}
            onInput={({ currentTarget }) => onChange(currentTarget.valueAsNumber)}
          />
          <span aria-hidden="true">{formatNumber(value)}</span>
        </div>
      )}
    </Field>
  );
}

export interface Option {
  value: string;
  label: string;
  hint?: string;
}

interface Choice extends Labelled {
  value: string;
  options: Option[];
  onChange: (value: string) => void;
}

export function SelectField({ value, options, onChange, ...labels }: Choice) {
  return (
    <Field {...labels}>
      {(control) => (
        <select {...control} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

/** One of a few, each with room for a sentence. */
export function ChoiceCards({ label, value, options, onChange, disabled }: Choice) {
  const name = useId();
  return (
    <fieldset disabled={disabled}>
      <legend>{label}</legend>
      <div class="choices">
        {options.map((option) => (
          <label key={option.value} class="choice">
            <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
            <strong>{option.label}</strong>
            <small>{option.hint}</small>
          </label>
        ))}
      </div>
    </fieldset>
  );
}

export function TextField(
  props: Labelled & { value: string; placeholder?: string; maxLength?: number; onChange: (text: string) => void },
) {
  const { value, placeholder, maxLength, onChange, ...labels } = props;
  return (
    <Field {...labels}>
      {(control) => (
        <input
          {...{ ...control, value, placeholder, maxLength }}
          onInput={({ currentTarget }) => onChange(currentTarget.value)}
        />
      )}
    </Field>
  );
}

export function CheckField(props: Labelled & { value: boolean; onChange: (value: boolean) => void }) {
  const { label, hint, disabled, value, onChange } = props;
  const id = useId();
  return (
    <div class="field">
      <label class="check">
        <input
          type="checkbox"
          checked={value}
          disabled={disabled}
          aria-describedby={hint && id}
          onChange={({ currentTarget }) => onChange(currentTarget.checked)}
        />
        {label}
      </label>
      {hint && <small id={id}>{hint}</small>}
    </div>
  );
}
