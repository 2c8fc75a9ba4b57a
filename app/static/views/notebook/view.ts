import type { View } from "../../shell/views.ts";
import { t } from "../../strings/code-status.ts";

export default { order: 10, title: () => t("notebook"), load: () => import("./NotebookView.tsx") } satisfies View;
