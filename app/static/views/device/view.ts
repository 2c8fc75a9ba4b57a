import type { View } from "../../shell/views.ts";
import { t } from "../../strings/recovery.ts";

export default { order: 30, title: () => t("device"), load: () => import("./DeviceView.tsx") } satisfies View;
