import type { View } from "../../shell/views.ts";
import { t } from "../../strings/code-status.ts";

export default { order: 6, title: () => t("name"), load: () => import("./CodeView.tsx") } satisfies View;
