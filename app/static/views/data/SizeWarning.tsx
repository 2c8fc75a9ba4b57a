import { Notice } from "../../components/Notice.tsx";
import { PRESETS } from "../../protocol/settings.generated.ts";
import { plan } from "../../store/choices.ts";
import { summary } from "../../store/data.ts";
import { formatCount } from "../../strings/catalogue.ts";
import { t } from "../../strings/data.ts";
import { tokenised } from "./tokenised.ts";

export function SizeWarning() {
  const [text, model] = [tokenised.value, plan.value];
  // A task's score on unseen questions already shows whether it was learned by heart.
  if (!text || !model || summary.value?.task || model.parameters <= text.most_parameters) return null;
  const sizes = { tokens: formatCount(text.train_tokens), parameters: formatCount(model.parameters) };
  const smallest = model.config.layers <= PRESETS.mini.layers && model.config.width <= PRESETS.mini.width;
  return <Notice kind="warning" text={`${t("tooSmall", sizes)} ${t(smallest ? "addText" : "addTextOrShrink")}`} />;
}
