import type { View } from "../../shell/views.ts";
import { pupil } from "../../store/access.ts";
import { staticHost, teaching } from "../../store/server.ts";
import { t } from "../../strings/shell.ts";

export default {
  order: 40,
  title: () => t("class"),
  load: () => import("./ClassView.tsx"),
  listed: () => pupil.value !== null || teaching.value === false || staticHost.value,
} satisfies View;
