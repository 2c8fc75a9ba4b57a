import type { View } from "../../shell/views.ts";
import { t } from "../../strings/shell.ts";

export default { order: 9, title: () => t("learn"), load: () => import("./LearnView.tsx") } satisfies View;
