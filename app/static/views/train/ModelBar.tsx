import { FileButton } from "../../components/FileDrop.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Slot } from "../../components/Slot.tsx";
import { downloadCheckpoint, model, openCheckpoint, uploadCheckpoint } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { phase, step } from "../../store/run.ts";
import { hasServer } from "../../store/server.ts";
import { formatCount } from "../../strings/catalogue.ts";
import { t } from "../../strings/train.ts";

export function ModelBar() {
  const info = model.value;
  return (
    <section class="card model-bar">
      {info ? (
        <p>
          <strong>{info.name}</strong>{" "}
          <span class="muted">{t("modelFacts", { parameters: formatCount(info.parameters), step: step.value })}</span>
        </p>
      ) : (
        <p class="muted">{t("noModel")}</p>
      )}
      <div class="row">
        {info && (
          <button onClick={() => attempt(downloadCheckpoint)}>
            <Icon name="download" /> {t("download")}
          </button>
        )}
        {info && hasServer.value && (
          <button onClick={() => attempt(uploadCheckpoint)}>
            <Icon name="upload" /> {t("upload")}
          </button>
        )}
        {info && (
          <a class="button" href="#models/export">
            {t("export")}
          </a>
        )}
        <FileButton
          accept=".zip"
          disabled={phase.value !== "idle"}
          onFiles={([file]) => attempt(() => openCheckpoint(file))}
        >
          {t("open")}
        </FileButton>
        <Slot name="model-bar" />
      </div>
    </section>
  );
}
