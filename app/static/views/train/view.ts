import type { View } from "../../shell/views.ts";
import { t } from "../../strings/shell.ts";

export default { order: 3, title: () => t("train"), load: () => import("./TrainView.tsx") } satisfies View;
