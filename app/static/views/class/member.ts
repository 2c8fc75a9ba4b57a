/** A pupil's place in a class: joining, coming back and leaving. */
import { computed } from "@preact/signals";
import { invited, pupil, storePupil, type Pupil } from "../../store/access.ts";
import type { Membership, Welcome } from "../../store/api.generated.ts";
import { client } from "../../store/api.ts";
import { notify } from "../../store/notices.ts";
import { Refusal } from "../../store/server.ts";
import { isLeavingWorkspace } from "../../store/workspace/place.ts";
import { t } from "../../strings/class.ts";
import { keepFiles, type Handout } from "./handout.ts";
import { admit, keyOfCode, keyOfName, ownerOf, putAway, reopen } from "./lockers.ts";

/** Null in a class with no server, too. */
export const token = computed(() => pupil.value?.token || null);
export const pupilId = computed(() => pupil.value?.membership.pupil_id ?? null);
export const lesson = computed(() => pupil.value?.membership.lesson ?? null);
/** Null once the teacher has replaced it. The new one is not sent, since this laptop may be why it was replaced. */
export const personalCode = computed(() => {
  const { personal_code, renewals = 0, membership } = pupil.value ?? {};
  return (membership?.renewals ?? 0) > renewals ? null : personal_code || null;
});

export const api = client(() => token.peek());
const stranger = client(() => null);

const LEAVING_MS = 2000;
let leaving = false;

async function enter(path: string, body: object): Promise<void> {
  const welcome = await stranger.send<Welcome>("POST", path, body);
  invited.value = "";
  await admit({ ...welcome, renewals: welcome.membership.renewals }, "class");
}

export const join = (code: string, nickname: string) => enter("join", { code, nickname });

/** A code that the server no longer knows still opens the work that it left on this laptop. */
export async function comeBack(personal_code: string): Promise<void> {
  await enter("return", { personal_code }).catch((error) => {
    const owner = ownerOf(keyOfCode(personal_code));
    if (!(owner && !pupil.peek() && error instanceof Refusal && error.status === 404)) throw error;
    return reopen(owner);
  });
}

const newPupilId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** With no server, the same nickname in a class of the same name is the same pupil. */
export async function takeHandout({ class_name, lesson, files }: Handout, typed: string): Promise<void> {
  const nickname = typed.trim();
  const pupil_id = ownerOf(keyOfName(class_name, nickname)) ?? newPupilId();
  const membership = { pupil_id, nickname, class_id: "", class_name, lesson, revision: 0, renewals: 0 };
  await keepFiles(files);
  await admit({ token: "", personal_code: "", membership } satisfies Pupil, "train");
}

/** It works without a connection too: the token is then only forgotten. */
export async function leave(erase: boolean): Promise<void> {
  leaving = true;
  const ending = token.peek() && api.send("POST", "me/leave").catch(() => {});
  await Promise.race([ending, new Promise((resolve) => setTimeout(resolve, LEAVING_MS))]);
  await putAway(erase).finally(() => (leaving = false));
}

function update(now: Pupil | null): void {
  if (!isLeavingWorkspace()) storePupil((pupil.value = now));
}

/** Takes in the membership that `asking` brings, or the news that there no longer is one. */
export async function follow(asking: (known: Membership) => Promise<Membership | null>): Promise<void> {
  const asker = pupil.peek()!;
  const answer = await asking(asker.membership).catch((error) => {
    if (error instanceof Refusal && error.status === 401) return null;
    throw error;
  });
  const now = pupil.peek();
  if (now?.token !== asker.token || leaving) return;
  if (!answer) {
    update(null);
    const action = { label: t("joinAgain"), href: "#class" };
    notify({ kind: "warning", text: t("removed", { name: now.membership.class_name }), action });
  } else if (JSON.stringify(answer) !== JSON.stringify(now.membership)) {
    update({ ...now, membership: answer });
  }
}
