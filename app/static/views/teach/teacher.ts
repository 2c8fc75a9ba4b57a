/** The teacher's calls, the class that is open, and the join codes, of which the server keeps only hashes. */
import { signal } from "@preact/signals";
import { secret } from "../../store/access.ts";
import type { Class, Invitation, Me } from "../../store/api.generated.ts";
import { client } from "../../store/api.ts";
import { Problem } from "../../store/notices.ts";
import { Refusal } from "../../store/server.ts";
import { recordOf, text } from "../../store/shapes.ts";
import { recall, remember } from "../../store/storage.ts";
import { t } from "../../strings/teach.ts";

export const api = client(() => secret.peek());

/** What each page of the view is given. */
export interface Room {
  group: Class;
  /** Reads the class again. */
  refresh(): void;
}

export const chosen = signal(recall<string>("sessionStorage", "teaching.1", text));
chosen.subscribe((id) => remember("sessionStorage", "teaching.1", id));

export async function signIn(typed: string): Promise<void> {
  const asking = client(() => typed).send<Me>("GET", "me");
  const me = await asking.catch((error: Refusal) => (error.status === 401 ? null : Promise.reject(error)));
  if (me?.role !== "teacher") throw new Problem(t("wrongSecret"));
  secret.value = typed;
}

/** A secret can lapse, as when the server starts again. */
export function listClasses(): Promise<Class[]> {
  const used = secret.peek();
  return api.list<Class>("classes").catch((error) => {
    if (error instanceof Refusal && error.status === 401 && used === secret.peek()) secret.value = null;
    throw error;
  });
}

const codes = signal(recall<Record<string, string>>("localStorage", "invitations.1", recordOf(text)) ?? {});

export const knowsCode = (id: string) => id in codes.value;

function setCode(id: string, code: string | null): void {
  const others = Object.entries(codes.peek()).filter(([other]) => other !== id);
  codes.value = Object.fromEntries(code === null ? others : [...others, [id, code]]);
  remember("localStorage", "invitations.1", codes.value);
}

/** Opens joining, with the code from before if that still holds. */
export async function invite(id: string): Promise<Invitation> {
  const invitation = await api.send<Invitation>("POST", `classes/${id}/invitation`, { code: codes.peek()[id] });
  setCode(id, invitation.code);
  return invitation;
}

export async function closeJoining(id: string): Promise<void> {
  await api.send("DELETE", `classes/${id}/invitation`);
  setCode(id, null);
}

export async function makeClass(name: string): Promise<void> {
  const { id } = await api.send<Class>("POST", "classes", { name });
  await invite(id);
  chosen.value = id;
  location.hash = "teach";
}

export async function deleteClass(id: string): Promise<void> {
  await api.send("DELETE", `classes/${id}`);
  setCode(id, null);
  location.hash = "teach";
}
