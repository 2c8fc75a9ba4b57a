/** An estimate, from the training time and a power that the user can correct. */
import { computed, signal } from "@preact/signals";
import { number } from "../../store/shapes.ts";
import { recall, remember } from "../../store/storage.ts";
import { t } from "../../strings/run-notes.ts";
import { figure } from "../../strings/figures.ts";

export const LAPTOP_WATTS = 30;

export const typedWatts = signal(recall<number>("localStorage", "watts.1", number));
export const watts = computed(() => (typedWatts.value && typedWatts.value > 0 ? typedWatts.value : LAPTOP_WATTS));

export function setWatts(value: number | null): void {
  remember("localStorage", "watts.1", (typedWatts.value = value));
}

export const energyOf = (seconds: number) => t("wattHours", { amount: figure((seconds * watts.value) / 3600) });
