import type { View } from "../../shell/views.ts";
import { t } from "../../strings/shell.ts";

export default { order: 1, title: () => t("data"), load: () => import("./DataView.tsx") } satisfies View;
