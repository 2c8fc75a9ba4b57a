/** The reminder before other people's messages, or a model that has learnt them, leave the page. */
import { t } from "../strings/data.ts";

/** If the user thinks better of it, the work ends as a cancelled one does, with no notice. */
export function askBeforeSharing(what: { private?: boolean } | null | undefined): void {
  if (what?.private && !confirm(t("sureShare"))) throw new DOMException("Not shared", "AbortError");
}
