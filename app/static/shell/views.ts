/** Each folder in views/ that has a view.ts is a view, at the address #FOLDER. */
import { computed, effect, signal } from "@preact/signals";
import type { ComponentType } from "preact";
import { isHidden, secret } from "../store/access.ts";
import { teaching } from "../store/server.ts";

export interface View {
  /** The steps of the path are numbered from 1. Views from 9 up are listed apart from them. */
  order: number;
  title: () => string;
  load: () => Promise<{ default: ComponentType }>;
  /** Whether the navigation lists it just now. */
  listed?: () => boolean;
}

const found = import.meta.glob<View>("../views/*/view.ts", { import: "default", eager: true });

export const views = Object.entries(found)
  .map(([path, view]) => ({ ...view, id: path.split("/")[2] }))
  .sort((a, b) => a.order - b.order);

const parts = () => location.hash.slice(1).split("/");
const asked = signal(parts());
addEventListener("hashchange", () => (asked.value = parts()));

/** The parts of the address after #, cut at each slash. The first names the view. */
export const route = computed(() => (isHidden(asked.value[0]) ? ["train"] : asked.value));
effect(() => void (isHidden(asked.value[0]) && location.replace("#train")));

// Whoever types a class server's bare address has come to join, even where a pupil or the teacher is signed in.
teaching.subscribe((teacher) => {
  if (teacher !== null && (!teacher || secret.peek()) && !location.hash && !location.search) location.replace("#class");
});

const named = (wanted: string) => views.find(({ id }) => id === wanted);
export const currentView = computed(() => named(route.value[0]) ?? named("train")!);
export const listedViews = computed(() => views.filter((view) => !isHidden(view.id) && (view.listed?.() ?? true)));
export const pathViews = computed(() => listedViews.value.filter(({ order }) => order < 9));

/** Goes there once the work is done, unless the user has gone somewhere else meanwhile. */
export async function goAfter(hash: string, work: () => Promise<unknown>): Promise<void> {
  const before = location.hash;
  await work();
  if (location.hash === before) location.hash = hash;
}
