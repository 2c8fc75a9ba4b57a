/** Labelled controls. */
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { formatNumber } from "../strings/catalogue.ts";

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

interface Limits {
  min?: number;
  max?: number;
  step?: number | "any";
}

/** An empty box is null, and shows `placeholder`. */
export function NumberField(
  props: Labelled & Limits & { value: number | null; placeholder?: number; onChange: (value: number | null) => void },
) {
  const { value, placeholder, onChange, min, max, step, ...labels } = props;
  return (
    <Field {...labels}>
      {(control) => (
        <input
          {...{ ...control, min, max, step }}
          type="number"
          placeholder={placeholder?.toString()}
          // Set only when it differs, so that "0." or "1e" is not rewritten while it is typed.
          ref={(input) => {
            if (input && numberIn(input) !== value) input.value = String(value ?? "");
          }}
          onInput={({ currentTarget }) => onChange(numberIn(currentTarget))}
        />
      )}
    </Field>
  );
}

const numberIn = (input: HTMLInputElement) => (Number.isNaN(input.valueAsNumber) ? null : input.valueAsNumber);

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

export function TextField(props: Labelled & { value: string; placeholder?: string; onChange: (text: string) => void }) {
  const { value, placeholder, onChange, ...labels } = props;
  return (
    <Field {...labels}>
      {(control) => (
        <input {...{ ...control, value, placeholder }} onInput={({ currentTarget }) => onChange(currentTarget.value)} />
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
