import { useAnswer } from "../../store/asking.ts";
import { model } from "../../store/model.ts";
import { call } from "../../store/python.ts";
import { t } from "../../strings/talk.ts";
import { visible } from "../../strings/visible.ts";
import "./talk.css";

const MOST = 20;

/** Says what becomes of a prompt's characters that the model has never seen. */
export function Respelt({ text }: { text: string }) {
  const { answer = [] } = useAnswer(() => call("prompts.stand_ins", { text }), [text, model.value]);
  const swapped = answer.filter(({ read }) => read).map(({ typed, read }) => `${visible(typed)} → ${visible(read)}`);
  const dropped = answer.filter(({ read }) => !read).map(({ typed }) => visible(typed));
  const list = (label: string, some: string[]) =>
    some.length > 0 && (
      <span>
        {label}{" "}
        {some.slice(0, MOST).map((each) => (
          <code key={each}>{each}</code>
        ))}{" "}
        {some.length > MOST && "…"}
      </span>
    );
  return (
    <p class="respelt" role="status" data-testid="respelt">
      {answer.length > 0 && t("neverSeen")} {list(t("swapped"), swapped)} {list(t("dropped"), dropped)}
    </p>
  );
}
