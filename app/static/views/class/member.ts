/** A pupil's place in a class: joining, coming back and leaving. */
import { computed } from "@preact/signals";
import { invited, pupil, type Pupil } from "../../store/access.ts";
import type { Membership } from "../../store/api.generated.ts";
import { client } from "../../store/api.ts";
import { notify } from "../../store/notices.ts";
import { Refusal } from "../../store/server.ts";
import { t } from "../../strings/class.ts";

export const token = computed(() => pupil.value?.token ?? null);
export const pupilId = computed(() => pupil.value?.membership.pupil_id ?? null);
export const lesson = computed(() => pupil.value?.membership.lesson ?? null);

export const api = client(() => token.peek());
const stranger = client(() => null);

async function enter(path: string, body: object): Promise<void> {
  const { token, personal_code, membership } = await stranger.send<Pupil>("POST", path, body);
  [pupil.value, invited.value] = [{ token, personal_code, membership }, ""];
}

export const join = (code: string, nickname: string) => enter("join", { code, nickname });
export const comeBack = (personal_code: string) => enter("return", { personal_code });

/** It works without a connection too: the token is then only forgotten. */
export async function leave(): Promise<void> {
  const ending = api.send("POST", "me/leave");
  pupil.value = null;
  await ending.catch(() => {});
}

/** Takes in the membership that `asking` brings, or the news that there no longer is one. */
export async function follow(asking: () => Promise<Membership | null>): Promise<void> {
  const asker = token.peek();
  const answer = await asking().catch((error) => {
    if (error instanceof Refusal && error.status === 401) return null;
    throw error;
  });
  const now = pupil.peek();
  if (now?.token !== asker) return;
  if (!answer) {
    pupil.value = null;
    const action = { label: t("joinAgain"), href: "#class" };
    notify({ kind: "warning", text: t("removed", { name: now.membership.class_name }), action });
  } else if (JSON.stringify(answer) !== JSON.stringify(now.membership)) {
    pupil.value = { ...now, membership: answer };
  }
}
