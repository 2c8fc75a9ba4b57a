import { useState } from "preact/hooks";
import { TextField } from "../../components/Field.tsx";
import { FileButton } from "../../components/FileDrop.tsx";
import { Card } from "../../components/Page.tsx";
import type { AdapterInfo } from "../../protocol/model.generated.ts";
import { readFile, saveFile } from "../../store/files.ts";
import { openAdapter, removeAdapter } from "../../store/mine.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { askBeforeSharing } from "../../store/privacy.ts";
import { call } from "../../store/python.ts";
import { phase } from "../../store/run.ts";
import { formatCount } from "../../strings/catalogue.ts";
import { t } from "../../strings/tune.ts";

const MAX_ADAPTER_BYTES = 500e6;

async function save(name: string): Promise<void> {
  askBeforeSharing(model.peek());
  saveFile(`${name}.adapter.zip`, await call("adapters.save", { name }), "application/zip");
}

/** A zip, or the loose files of a PEFT adapter. */
async function open(files: File[]): Promise<void> {
  if (files.length === 1 && !/\.(json|safetensors)$/.test(files[0].name)) {
    const zip = await readFile(files[0], MAX_ADAPTER_BYTES);
    return openAdapter(() => call("adapters.open", zip));
  }
  const source = { name: "peft", files: Object.fromEntries(files.map((file) => [file.name, file])) };
  await openAdapter(() => call("adapters.open_folder", { source }));
}

const focus = (form: HTMLFormElement | null) => form?.querySelector<HTMLElement>("input, button")?.focus();

function Row({ name, rank, parameters, attached }: AdapterInfo) {
  const [asking, setAsking] = useState<"rename" | "merge" | "delete" | null>(null);
  const [newName, setNewName] = useState(name);
  const confirm = (event: Event) => {
    event.preventDefault();
    void attempt(async () => {
      if (asking === "rename") await call("adapters.rename", { name, new_name: newName.trim() });
      else if (asking) await removeAdapter(asking, name);
      setAsking(null);
    });
  };
  return (
    <fieldset class="adapter" aria-label={name} disabled={phase.value !== "idle"}>
      <p>
        <strong>{name}</strong> <span class="muted">{t("facts", { rank, parameters: formatCount(parameters) })}</span>{" "}
        {attached && <span class="chip">{t("attached")}</span>}
      </p>
      {asking ? (
        <form class="row action" ref={focus} onSubmit={confirm}>
          {asking === "rename" ? (
            <TextField label={t("newName")} value={newName} onChange={setNewName} />
          ) : (
            <p>{t(`${asking}Sure`, { name })}</p>
          )}
          <button type="button" onClick={() => setAsking(null)}>
            {t("back")}
          </button>
          <button class={asking === "delete" ? "danger" : "primary"}>{t(asking)}</button>
        </form>
      ) : (
        <div class="row">
          <button onClick={() => attempt(() => call("adapters.attach", { name: attached ? null : name }))}>
            {t(attached ? "detach" : "attach")}
          </button>
          <button onClick={() => attempt(() => save(name))}>{t("save")}</button>
          {(["rename", "merge", "delete"] as const).map((action) => (
            <button key={action} class="quiet" onClick={() => setAsking(action)}>
              {t(action)}
            </button>
          ))}
        </div>
      )}
    </fieldset>
  );
}

export function Adapters() {
  const { adapters } = model.value!;
  const opener = (
    <FileButton
      accept=".zip,.json,.safetensors"
      multiple
      disabled={phase.value !== "idle"}
      onFiles={(files) => attempt(() => open(files))}
    >
      {t("open")}
    </FileButton>
  );
  return (
    <Card title={t("adapters")} aside={opener}>
      {adapters.length === 0 && <p class="muted">{t("noAdapters")}</p>}
      {adapters.map((adapter) => (
        <Row key={adapter.name} {...adapter} />
      ))}
    </Card>
  );
}
