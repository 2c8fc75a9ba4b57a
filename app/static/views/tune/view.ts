import type { View } from "../../shell/views.ts";
import { t } from "../../strings/shell.ts";

export default { order: 10, title: () => t("tune"), load: () => import("./TuneView.tsx") } satisfies View;
