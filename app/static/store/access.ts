/** Who this browser is to a class: a pupil, until they leave, or a teacher, for as long as the tab lasts. */
import { computed, effect, signal } from "@preact/signals";
import type { Membership } from "./api.generated.ts";
import { flag, having, listOf, number, orNull, recordOf, text } from "./shapes.ts";
import { recall, remember } from "./storage.ts";
import { followWorkspace, teachersTab } from "./workspace/place.ts";

export interface Pupil {
  /** Both are empty in a class with no server. */
  token: string;
  personal_code: string;
  /** The membership's, when the code was given. */
  renewals?: number;
  /** As the server last gave it, so that the lesson also holds without a connection. */
  membership: Membership;
}

export const isLesson = having({
  dataset: orNull(text),
  checkpoint: orNull(text),
  settings: recordOf(text),
  hidden: listOf(text),
  note: text,
  guide: orNull(text),
  mask: orNull(flag),
});
const isAnswer = having({ question: text, answer: text });
export const areSheets = listOf(
  having({ id: text, title: text, done: number, steps: number, answers: listOf(isAnswer) }),
);
const isPupil = having({
  token: text,
  personal_code: text,
  membership: having({
    nickname: text,
    class_name: text,
    revision: number,
    lesson: isLesson,
  }),
});
const storedPupil = () => (teachersTab.peek() ? null : recall<Pupil>("localStorage", "pupil.1", isPupil));
export const storePupil = (now: Pupil | null) => void remember("localStorage", "pupil.1", now);

export const pupil = signal(storedPupil());

/** A pupil is never taken in beside another's work. */
export function followBrowser(): void {
  if (!followWorkspace()) pupil.value = storedPupil();
}
addEventListener("storage", ({ key }) => /^chalklm\.(pupil|workspace)\./.test(key ?? "") && followBrowser());
addEventListener("pageshow", ({ persisted }) => persisted && followBrowser());

export const secret = signal(recall<string>("sessionStorage", "teacher.1", text));
secret.subscribe((now) => remember("sessionStorage", "teacher.1", now));

/** The join code that an invitation brought. */
export const invited = signal("");

/** A secret leaves the address at once, since the teacher's screen is projected. */
function takeFromAddress(): void {
  const [, view, query] = /^#(teach|class)\?(.*)/.exec(location.hash) ?? [];
  if (!view) return;
  history.replaceState(null, "", `#${view}`);
  const given = new URLSearchParams(query);
  if (view === "teach") secret.value = given.get("secret") || secret.peek();
  else invited.value = given.get("join") ?? "";
}
takeFromAddress();
addEventListener("hashchange", takeFromAddress);

/** What a teacher can hide. Each but `settings` is a view, and takes the controls for the same thing with it. */
export const HIDEABLE = [
  "data",
  "model",
  "settings",
  "talk",
  "inside",
  "tune",
  "code",
  "compare",
  "models",
  "device",
] as const;
export type Hideable = (typeof HIDEABLE)[number];
/** A starting model's shape and code cannot be changed. */
export const FIXED_BY_MODEL: Hideable[] = ["model", "code"];

const hidden = computed(() => {
  const lesson = pupil.value?.membership.lesson;
  return HIDEABLE.filter(
    (name) => lesson?.hidden.includes(name) || (lesson?.checkpoint && FIXED_BY_MODEL.includes(name)),
  );
});

/** Hiding Python hides the notebook too. */
export const isHidden = (name: string) => hidden.value.includes((name === "notebook" ? "code" : name) as Hideable);

effect(() => void (document.documentElement.dataset.hidden = hidden.value.join(" ")));
