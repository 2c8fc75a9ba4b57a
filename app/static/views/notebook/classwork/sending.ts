import type { File as StoredFile } from "../../../store/api.generated.ts";
import { pathOf, type client } from "../../../store/api.ts";

/** Sends a notebook, and then deletes the sender's earlier ones of that name. A teacher names the class. */
export async function replace(
  api: ReturnType<typeof client>,
  file: File,
  place: { purpose: string; class_id?: string },
) {
  const sent = await api.upload<StoredFile>("notebooks", file, place.class_id ? { class_id: place.class_id } : {});
  for (const { id, name } of await api.list<StoredFile>("notebooks", place)) {
    if (name === sent.name && id !== sent.id) await api.send("DELETE", pathOf("notebooks", id));
  }
}
