/** Each pupil who has used this browser has a workspace of their own in it. This keeps the list, and changes over. */
import { pupil, storePupil, type Pupil } from "../../store/access.ts";
import { newId } from "../../store/database.ts";
import { save } from "../../store/hand.ts";
import { flag, having, recordOf, text } from "../../store/shapes.ts";
import { recall, remember } from "../../store/storage.ts";
import { commonWorkspace, followWorkspace, teachersTab, WORKSPACE } from "../../store/workspace/place.ts";

interface Locker {
  workspace: string;
  nickname: string;
  /** What opens it: the personal code, or with no server the class's name and the nickname. */
  key: string;
}

const areLockers = recordOf(having({ workspace: text, nickname: text, key: text }));
/** By the pupil's id. */
const lockers = () => recall<Record<string, Locker>>("localStorage", "lockers.1", areLockers) ?? {};

const folded = (name: string) => name.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ");
export const keyOfCode = (code: string) => code.toUpperCase().replace(/\W/g, "");
export const keyOfName = (className: string, nickname: string) => JSON.stringify([className, nickname].map(folded));

/** The id of the pupil whose locker this opens. */
export const ownerOf = (key: string) => Object.entries(lockers()).findLast(([, locker]) => locker.key === key)?.[0];
/** The one that this tab works in, if that is not the common workspace. */
export const openLocker = () => Object.values(lockers()).findLast(({ workspace }) => workspace === WORKSPACE);

function assign({ token, personal_code, membership }: Pupil, workspace: string): void {
  const { pupil_id, class_name, nickname } = membership;
  const key = token ? keyOfCode(personal_code) : keyOfName(class_name, nickname);
  remember("localStorage", "lockers.1", { ...lockers(), [pupil_id]: { workspace, nickname, key } });
  remember("localStorage", "workspace.1", workspace);
  if (workspace === commonWorkspace()) remember("localStorage", "common.1", newId());
}

/** A newcomer takes along what was done before joining, unless that is a teacher's or another pupil's. */
function workspaceFor({ membership: { pupil_id, nickname } }: Pupil): string {
  const [known, open] = [lockers()[pupil_id], openLocker()];
  if (known) return known.workspace;
  if (open && !pupil.peek() && folded(open.nickname) === folded(nickname)) return WORKSPACE; // back after a removal
  return open || recall("localStorage", "taught.1", flag) ? newId() : commonWorkspace();
}

/** If the page must load again, this never settles, so that nothing more is done in the workspace that it leaves. */
async function moveTo(workspace: string, who: Pupil | null, then = () => {}): Promise<void> {
  if (workspace !== WORKSPACE) await save();
  teachersTab.value = false;
  remember("localStorage", "workspace.1", workspace);
  storePupil(who);
  then();
  if (followWorkspace()) await new Promise(() => {});
  pupil.value = who;
}

export async function admit(newcomer: Pupil, view: string): Promise<void> {
  const workspace = workspaceFor(newcomer);
  await moveTo(workspace, newcomer, () => {
    assign(newcomer, workspace);
    location.replace(`#${view}`);
  });
}

/** For a pupil whose class is gone. */
export const reopen = (owner: string) => moveTo(lockers()[owner].workspace, null, () => location.replace("#models"));

/** The locker is shut, or else emptied for good. */
export function putAway(erase: boolean): Promise<void> {
  return moveTo(commonWorkspace(), null, () => erase && eraseOpenLocker());
}

function eraseOpenLocker(): void {
  const others = Object.entries(lockers()).filter(([, { workspace }]) => workspace !== WORKSPACE);
  remember("localStorage", "lockers.1", Object.fromEntries(others));
  for (const area of [localStorage, sessionStorage])
    for (const key of Object.keys(area)) if (key.startsWith(`chalklm.${WORKSPACE}/`)) area.removeItem(key);
  indexedDB.deleteDatabase(`chalklm-workspace-${WORKSPACE}`);
}

/** From now on this tab is no pupil's, whoever joins in another. */
export async function teachHere(): Promise<void> {
  if (WORKSPACE !== commonWorkspace()) await save();
  teachersTab.value = true;
  remember("localStorage", "taught.1", true);
  followWorkspace();
}

// Release 0.1 had one workspace for all.
const earlier = pupil.peek();
if (earlier && !lockers()[earlier.membership.pupil_id]) assign(earlier, WORKSPACE);
