import type { View } from "../../shell/views.ts";
import { t } from "../../strings/shell.ts";

export default { order: 2, title: () => t("model"), load: () => import("./ModelView.tsx") } satisfies View;
