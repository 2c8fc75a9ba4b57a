import type { View } from "../../shell/views.ts";
import { pupil } from "../../store/access.ts";
import { staticHost, teaching } from "../../store/server.ts";
import { t } from "../../strings/shell.ts";

export default {
  order: 41,
  title: () => t("teach"),
  load: () => import("./TeachView.tsx"),
  listed: () => teaching.value === true || (staticHost.value && !pupil.value),
} satisfies View;
