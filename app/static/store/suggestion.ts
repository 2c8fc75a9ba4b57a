/** Starts the page's choices from what suits the device, unless the address or the user has chosen a size. */
import type { Choices } from "../protocol/model.generated.ts";
import { choices, choose, SHAPE } from "./choices.ts";
import { device } from "./device.ts";
import { link } from "./link.ts";

/** The size that we last put in place, and the settings that went with it. */
let ours = { preset: choices.peek().preset, changes: {} as Record<string, unknown> };
let overruled = link.has("preset");

/** The user's changes: all but those that we made and that still stand. */
const theirs = () =>
  Object.fromEntries(Object.entries(choices.peek().changes).filter(([name, value]) => ours.changes[name] !== value));

export function takeSuggestion(): void {
  const suggestion = device.peek()?.suggestion;
  if (!suggestion) return;
  const kept = Object.fromEntries(Object.entries(theirs()).filter(([name]) => !SHAPE.includes(name)));
  ours = { preset: suggestion.preset, changes: suggestion.changes };
  choose({ preset: ours.preset, changes: { ...ours.changes, ...kept } });
}

function suggest(): void {
  if (!overruled && !SHAPE.some((name) => name in choices.peek().changes)) takeSuggestion();
}

device.subscribe(suggest);

/** Replaces every choice, as a link does. Unless they are `sized`, the device's suggestion fills them in. */
export function setChoices(all: Choices, sized: boolean): void {
  [ours, overruled] = [{ preset: all.preset, changes: {} }, sized];
  choices.value = all;
  suggest();
}

// A batch or a number of steps that was suggested for one size does not follow the user to another.
choices.subscribe(({ preset }) => {
  if (preset === ours.preset) return;
  const changes = theirs();
  [ours, overruled] = [{ preset, changes: {} }, true];
  choose({ changes });
});
