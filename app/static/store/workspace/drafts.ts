/**
 * What the user has chosen or typed, as signals that store themselves. They are written at once, so not even the
 * quickest reload loses one.
 */
import { signal, type Signal } from "@preact/signals";
import { having, text, type Check } from "../shapes.ts";
import { recall, remember, type Area } from "../storage.ts";
import { noteTrouble, WORKSPACE } from "./place.ts";

const keyOf = (name: string) => `${WORKSPACE}/${name}.1` as const;

/** Each value is wrapped, so that a stored null differs from nothing stored. */
const read = <T>(area: Area, name: string, sound: Check) =>
  recall<{ value: T }>(area, keyOf(name), having({ value: sound }));

function write(area: Area, name: string, value: unknown): void {
  noteTrouble(`${area} ${name}`, remember(area, keyOf(name), { value }));
}

/** Edited Python can answer with anything. Stored, that would have the whole value thrown away as damaged. */
function onChange<T>(value: Signal<T>, sound: Check, then: (now: T) => void): void {
  let last = value.peek();
  value.subscribe((now) => {
    if (now === last) return;
    if (sound(now)) then((last = now));
    else value.value = last;
  });
}

/** Each tab has its own, so two can try different things. A new tab starts from the last that was made in any. */
export function choice<T>(name: string, usual: T, sound: Check): Signal<T> {
  const stored = read<T>("sessionStorage", name, sound) ?? read<T>("localStorage", name, sound);
  const value = signal(stored ? stored.value : usual);
  remember("sessionStorage", keyOf(name), { value: value.peek() });
  onChange(value, sound, (now) =>
    (["sessionStorage", "localStorage"] as const).forEach((area) => write(area, name, now)),
  );
  return value;
}

/** All tabs show the same, so none can put an old copy over what was written in another. */
export function writing<T>(name: string, usual: T, sound: Check): Signal<T> {
  const stored = () => (read<T>("localStorage", name, sound) ?? { value: usual }).value;
  let heard = stored();
  const value = signal(heard);
  onChange(value, sound, (now) => {
    if (now !== heard) write("localStorage", name, (heard = now));
  });
  const listen = () => (value.value = heard = stored());
  addEventListener("storage", ({ key }) => key === `chalklm.${keyOf(name)}` && listen());
  addEventListener("pageshow", ({ persisted }) => persisted && listen()); // a page in the back cache hears nothing
  return value;
}

const [visit] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];

/** Whether this is the same page again, and not a new visit. A link's parameters have then already had their say. */
export const reloaded =
  visit?.type !== "navigate" &&
  (recall<string>("sessionStorage", "address.1", text) ?? location.search) === location.search;
remember("sessionStorage", "address.1", location.search);
