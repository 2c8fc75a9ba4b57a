import { FileButton } from "../../components/FileDrop.tsx";
import { Icon } from "../../components/Icon.tsx";
import type { Message } from "../../protocol/conversations.generated.ts";
import { conversations } from "../../store/conversations.ts";
import { readFile, saveFile } from "../../store/files.ts";
import { attempt } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { t } from "../../strings/tune.ts";

const MAX_FILE_BYTES = 5e6;
const EXCHANGE: Message[] = [
  { role: "user", content: "" },
  { role: "assistant", content: "" },
];

const all = () => conversations.value ?? [];

/** Puts none, one or several conversations in the place of one. */
function put(index: number, ...others: Message[][]): void {
  conversations.value = [...all().slice(0, index), ...others, ...all().slice(index + 1)];
}

async function addFile(file: File): Promise<void> {
  const read = await call("conversations.open", await readFile(file, MAX_FILE_BYTES));
  conversations.value = [...all(), ...read];
}

async function save(): Promise<void> {
  saveFile("conversations.jsonl", await call("conversations.save", { conversations: all() }), "application/jsonl");
}

function Conversation({ messages, index }: { messages: Message[]; index: number }) {
  const number = index + 1;
  const write = (at: number, content: string) =>
    put(
      index,
      messages.map((message, i) => (i === at ? { ...message, content } : message)),
    );
  return (
    <fieldset class="conversation" aria-label={t("conversation", { number })}>
      {messages.map(({ role, content }, at) => (
        <label key={at} class={role}>
          <span>{t(role)}</span>
          <textarea rows={1} value={content} onInput={({ currentTarget }) => write(at, currentTarget.value)} />
        </label>
      ))}
      <div class="row">
        <button class="quiet" onClick={() => put(index, [...messages, ...EXCHANGE])}>
          {t("addTurns")}
        </button>
        {messages[0]?.role !== "system" && (
          <button class="quiet" onClick={() => put(index, [{ role: "system", content: "" }, ...messages])}>
            {t("addSystem")}
          </button>
        )}
        <button class="quiet icon-only" aria-label={t("remove", { number })} onClick={() => put(index)}>
          <Icon name="close" />
        </button>
      </div>
    </fieldset>
  );
}

export function Editor() {
  return (
    <>
      {all().map((messages, index) => (
        <Conversation key={index} {...{ messages, index }} />
      ))}
      <small>{t("onlyAnswers")}</small>
      <div class="row">
        <button onClick={() => put(all().length, EXCHANGE)}>{t("addConversation")}</button>
        <FileButton onFiles={([file]) => attempt(() => addFile(file))}>{t("import")}</FileButton>
        <button onClick={() => attempt(save)}>
          <Icon name="download" /> {t("export")}
        </button>
      </div>
    </>
  );
}
