/** The teacher's calls to a server, the class that is open, and the join codes, of which the server keeps only hashes. */
import { signal } from "@preact/signals";
import { followBrowser, secret } from "../../store/access.ts";
import type { Class, File as StoredFile, Invitation, Me, Seat } from "../../store/api.generated.ts";
import { client, fileOf, pathOf } from "../../store/api.ts";
import type { Dataset } from "../../store/data.ts";
import { Problem } from "../../store/notices.ts";
import { Refusal } from "../../store/server.ts";
import { recordOf, text } from "../../store/shapes.ts";
import { recall, remember } from "../../store/storage.ts";
import { teachersTab } from "../../store/workspace/place.ts";
import { t } from "../../strings/teach.ts";
import type { Register } from "./register.ts";

export const api = client(() => secret.peek());

/** The one whose pages are shown. */
export const openClass = signal<Class | null>(null);

export const chosen = signal(recall<string>("sessionStorage", "teaching.1", text));
chosen.subscribe((id) => remember("sessionStorage", "teaching.1", id));

/** The whole link that the server prints will do as well. */
export async function signIn(pasted: string): Promise<void> {
  const typed = /secret=(\w+)/.exec(pasted)?.[1] ?? pasted;
  const asking = client(() => typed).send<Me>("GET", "me");
  const me = await asking.catch((error: Refusal) => (error.status === 401 ? null : Promise.reject(error)));
  if (me?.role !== "teacher") throw new Problem(t("wrongSecret"));
  secret.value = typed;
}

export function signOut(): void {
  [secret.value, teachersTab.value] = [null, false];
  followBrowser();
}

/** A secret can lapse, as when it is revoked. */
function listClasses(): Promise<Class[]> {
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

export const served: Register = {
  classes: listClasses,
  async makeClass(name) {
    const { id } = await api.send<Class>("POST", "classes", { name });
    await invite(id);
    return id;
  },
  changeClass: (id, change) => api.send<Class>("PATCH", `classes/${id}`, change),
  deleteClass: (id) => api.send("DELETE", `classes/${id}`).then(() => setCode(id, null)),

  async offered(class_id) {
    const [texts, models] = await Promise.all([
      api.list<Dataset>("datasets", { class_id }),
      api.list<StoredFile>("checkpoints", { class_id, purpose: "shared" }),
    ]);
    return { texts, models };
  },
  share: async (class_id, kind, file) => (await api.upload<StoredFile>(kind, file, { class_id })).id,

  seats: (id, reveal) => api.send<Seat[]>("GET", `classes/${id}/board?reveal=${reveal}`),
  renamePupil: (id, pupil, nickname) => api.send("PATCH", `classes/${id}/pupils/${pupil}`, { nickname }),
  removePupil: (id, pupil) => api.send("DELETE", `classes/${id}/pupils/${pupil}`),

  handIns: (class_id) => api.list<StoredFile>("checkpoints", { class_id, purpose: "hand-in" }),
  mark: (file, marking) => api.send("PATCH", pathOf("checkpoints", file), marking),
  download: (kind, { id, name }) => api.download(fileOf(kind, id), name),
  remove: (kind, file) => api.send("DELETE", pathOf(kind, file)),
  results: (id) => api.download(`classes/${id}/results.csv`, "results.csv"),
};
