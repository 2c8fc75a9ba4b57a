/** Hand-ins on their way. Each is stored first, then sent with the same bytes until the server has answered. */
import { computed, signal } from "@preact/signals";
import type { DBSchema, IDBPDatabase } from "idb";
import { newId, readAll, withDatabase } from "../../store/database.ts";
import { notify } from "../../store/notices.ts";
import { Refusal } from "../../store/server.ts";
import { having, instanceOf, number, oneOf, text } from "../../store/shapes.ts";
import { t } from "../../strings/class.ts";
import { api, pupilId, token } from "./member.ts";
import { connected } from "./reporting.ts";

const VERSION = 1;
const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [2_000, 30_000];

interface Parcel {
  version: number;
  id: string;
  /** It is sent only in this pupil's name. */
  pupil: string;
  time: number;
  name: string;
  content: ArrayBuffer;
}

interface Schema extends DBSchema {
  parcels: { key: string; value: Parcel };
}

const isParcel = having({
  version: oneOf(VERSION),
  id: text,
  pupil: text,
  time: number,
  name: text,
  content: instanceOf(ArrayBuffer),
});

/** Where storage is refused, parcels last until the page is closed. */
function store<T>(job: (database: IDBPDatabase<Schema>) => Promise<T>): Promise<T | null> {
  return withDatabase("chalklm-outbox", ["parcels"], job).catch(() => null);
}

const parcels = signal<Parcel[]>([]);
/** This pupil's, oldest first. */
export const unsent = computed(() => parcels.value.filter(({ pupil }) => pupil === String(pupilId.value)));
/** Why the last try failed. */
export const delay = signal<string | null>(null);
/** How many have arrived since the page was opened. */
export const delivered = signal(0);

async function drop(some: Parcel[]): Promise<void> {
  parcels.value = parcels.peek().filter((parcel) => !some.includes(parcel));
  for (const { id } of some) await store((database) => database.delete("parcels", id));
}

export const dropUnsent = () => drop(unsent.peek());

let [sending, timer, wait] = [false, 0, FIRST_WAIT_MS];

async function sendNext(): Promise<void> {
  const [parcel] = unsent.peek();
  if (sending || !parcel) return;
  clearTimeout(timer);
  sending = true;
  const failure = await api.upload("checkpoints", new File([parcel.content], parcel.name), { purpose: "hand-in" }).then(
    () => null,
    (error: Refusal) => error,
  );
  // After a 401 the pupil may yet come back with their code.
  const again = failure && (failure.passing || failure.status === 401);
  if (!again) await drop([parcel]);
  [sending, delay.value] = [false, again ? failure.message : null];
  if (again) {
    timer = window.setTimeout(sendNext, Math.max(wait, 1000 * failure.wait) * (1 + Math.random() / 2));
    wait = Math.min(2 * wait, LONGEST_WAIT_MS);
    return;
  }
  if (failure) notify({ kind: "error", text: t("handInRefused", { cause: failure.message }) });
  else notify({ kind: "success", text: t("handedIn") });
  [wait, delivered.value] = [FIRST_WAIT_MS, delivered.peek() + Number(!failure)];
  await sendNext();
}

export async function post(file: File): Promise<void> {
  const [pupil, content] = [String(pupilId.peek()), await file.arrayBuffer()];
  const parcel = { version: VERSION, id: newId(), pupil, time: Date.now(), name: file.name, content };
  await store((database) => database.put("parcels", parcel, parcel.id));
  parcels.value = [...parcels.peek(), parcel];
  void sendNext();
}

void store((database) => readAll(database, "parcels", isParcel)).then((found) => {
  const earlier = (found?.records ?? []).filter(({ id }) => !parcels.peek().some((parcel) => parcel.id === id));
  parcels.value = [...earlier.sort((a, b) => a.time - b.time), ...parcels.peek()];
  for (const news of [token, connected]) news.subscribe((now) => now && sendNext());
});
