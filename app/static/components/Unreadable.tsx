import { t } from "../strings/recovery.ts";
import { Notice } from "./Notice.tsx";

/** Tells of stored records that had to be left out of a list, and offers to delete them. */
export function Unreadable({ ids, remove }: { ids: string[]; remove: (id: string) => unknown }) {
  if (!ids.length) return null;
  const action = { label: t("deleteUnreadable"), run: () => confirm(t("sureUnreadable")) && ids.forEach(remove) };
  return <Notice kind="warning" text={t("unreadable", { count: ids.length })} action={action} />;
}
