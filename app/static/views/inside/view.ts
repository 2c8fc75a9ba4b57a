import type { View } from "../../shell/views.ts";
import { t } from "../../strings/shell.ts";

export default { order: 5, title: () => t("inside"), load: () => import("./InsideView.tsx") } satisfies View;
