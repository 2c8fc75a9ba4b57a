import { Notice } from "../../components/Notice.tsx";
import { source } from "../../store/data.ts";
import { t } from "../../strings/data.ts";

export const OldBook = () => (source.value === "moby-dick" ? <Notice kind="warning" text={t("oldBook")} /> : null);
