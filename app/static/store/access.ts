/** Who this browser is to a class server: a pupil, until they leave, or a teacher, for as long as the tab lasts. */
import { computed, effect, signal } from "@preact/signals";
import type { Membership } from "./api.generated.ts";
import { having, listOf, number, orNull, recordOf, text } from "./shapes.ts";
import { recall, remember } from "./storage.ts";

export interface Pupil {
  token: string;
  personal_code: string;
  /** As the server last gave it, so that the lesson also holds without a connection. */
  membership: Membership;
}

const isPupil = having({
  token: text,
  personal_code: text,
  membership: having({
    nickname: text,
    class_name: text,
    revision: number,
    lesson: having({
      dataset: orNull(text),
      checkpoint: orNull(text),
      settings: recordOf(text),
      hidden: listOf(text),
      note: text,
    }),
  }),
});
const storedPupil = () => recall<Pupil>("localStorage", "pupil.1", isPupil);

export const pupil = signal(storedPupil());
pupil.subscribe((now) => remember("localStorage", "pupil.1", now));
addEventListener("storage", ({ key }) => key === "chalklm.pupil.1" && (pupil.value = storedPupil()));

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

export const isHidden = (name: string) => hidden.value.includes(name as Hideable);

effect(() => void (document.documentElement.dataset.hidden = hidden.value.join(" ")));
