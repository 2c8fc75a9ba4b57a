import type { View } from "../../shell/views.ts";
import { t } from "../../strings/shell.ts";

export default { order: 4, title: () => t("talk"), load: () => import("./TalkView.tsx") } satisfies View;
