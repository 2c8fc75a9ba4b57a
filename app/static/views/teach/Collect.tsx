import { FileDrop } from "../../components/FileDrop.tsx";
import { t } from "../../strings/teach.ts";
import { collect, collecting } from "./collecting.ts";

export function Collect() {
  return (
    <>
      <FileDrop multiple accept=".zip" hint={t("dropHint")} onFiles={collect}>
        {t("drop")}
      </FileDrop>
      {collecting.value !== null && <progress aria-label={t("reading")} value={collecting.value} />}
    </>
  );
}
