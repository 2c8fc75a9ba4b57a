/** Handing in: through the outbox, or with no server as one file that the pupil gives to the teacher. */
import { pupil } from "../../store/access.ts";
import type { SheetOutput as Sheet } from "../../store/api.generated.ts";
import { device } from "../../store/device.ts";
import { saveFile } from "../../store/files.ts";
import { checkpointFile } from "../../store/mine.ts";
import { notify } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { t } from "../../strings/class.ts";
import { token } from "./member.ts";
import { post } from "./outbox.ts";
import { ownModel } from "./owning.ts";
import { sheets } from "./sheets.ts";

/** What the file says beside the model. */
export interface HandIn {
  pupil_id: string;
  nickname: string;
  class_name: string;
  /** Seconds since 1970, by the pupil's clock. */
  created: number;
  backend: string;
  /** The name of the model's file. */
  model: string;
  sheets: Sheet[];
}

/** With a server, answers travel by themselves. */
export const canHandIn = () => ownModel.value !== null || (!token.value && sheets.value.length > 0);

export async function handIn(): Promise<void> {
  if (token.peek()) return post(await checkpointFile());
  const { pupil_id, nickname, class_name } = pupil.peek()!.membership;
  const file = ownModel.peek() && (await checkpointFile());
  const facts = { created: Date.now() / 1000, backend: device.peek()?.name ?? "", model: file?.name ?? "" };
  const record = { pupil_id, nickname, class_name, ...facts, sheets: sheets.peek() } satisfies HandIn;
  const model = file && new Uint8Array(await file.arrayBuffer());
  const name = `${nickname}.hand-in.zip`;
  saveFile(name, await call("classroom.pack_hand_in", { record, model }), "application/zip");
  notify({ kind: "success", text: t(file ? "savedHandIn" : "savedAnswers", { name }) });
}
