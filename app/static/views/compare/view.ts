import type { View } from "../../shell/views.ts";
import { t } from "../../strings/shell.ts";

export default { order: 10, title: () => t("compare"), load: () => import("./CompareView.tsx") } satisfies View;
