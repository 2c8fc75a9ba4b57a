import { FileButton } from "../../components/FileDrop.tsx";
import { Icon } from "../../components/Icon.tsx";
import { isHidden, pupil } from "../../store/access.ts";
import { modelId, modelName } from "../../store/hand.ts";
import { openCheckpoint } from "../../store/library.ts";
import { downloadCheckpoint, uploadCheckpoint } from "../../store/mine.ts";
import { model } from "../../store/model.ts";
import { attempt } from "../../store/notices.ts";
import { phase, step } from "../../store/run.ts";
import { teaching } from "../../store/server.ts";
import { persistent } from "../../store/workspace/place.ts";
import { models } from "../../store/workspace/records.ts";
import { formatCount } from "../../strings/catalogue.ts";
import { t } from "../../strings/train.ts";

function Kept() {
  if (!models.isStored(modelId.value) || isHidden("models")) return null;
  return (
    <small class="kept-note">
      <a href="#models">{t("kept")}</a>
      {!persistent.value && `, ${t("mayBeCleared")}`}
    </small>
  );
}

export function ModelBar() {
  const info = model.value;
  return (
    <section class="card model-bar">
      {info ? (
        <p>
          <strong>{modelName.value}</strong>{" "}
          <span class="muted">{t("modelFacts", { parameters: formatCount(info.parameters), step: step.value })}</span>
          <Kept />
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
        {info && teaching.value && !pupil.value && (
          <button onClick={() => attempt(uploadCheckpoint)}>
            <Icon name="upload" /> {t("upload")}
          </button>
        )}
        {info && !isHidden("models") && (
          <a class="button" href="#models/export">
            {t("export")}
          </a>
        )}
        {!isHidden("models") && (
          <FileButton
            accept=".zip"
            disabled={phase.value !== "idle"}
            onFiles={([file]) => attempt(() => openCheckpoint(file))}
          >
            {t("open")}
          </FileButton>
        )}
      </div>
    </section>
  );
}
