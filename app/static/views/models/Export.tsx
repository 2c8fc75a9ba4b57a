import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../../components/Icon.tsx";
import { Card } from "../../components/Page.tsx";
import type { Way } from "../../protocol/export.generated.ts";
import type { ModelInfo } from "../../protocol/model.generated.ts";
import { route } from "../../shell/views.ts";
import { saveFile } from "../../store/files.ts";
import { modelName } from "../../store/hand.ts";
import { attempt, report } from "../../store/notices.ts";
import { askBeforeSharing } from "../../store/privacy.ts";
import { call, on } from "../../store/python.ts";
import { t as modelText } from "../../strings/model.ts";
import { t } from "../../strings/models.ts";
import { translated } from "../../strings/python.ts";
import { Offer } from "./Offer.tsx";

/** The share of the file that has come, or null. It outlives the view, so only one export goes at a time. */
const written = signal<number | null>(null);

/** Browsers change other characters when they save a file, and the Modelfile must know its name. */
const ggufName = () => modelName.value.replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-|-$/g, "") || "model";

function wordsFor({ format, architecture, obstacle }: Way, info: ModelInfo): string {
  if (obstacle === null) return t(`${format}Hint`, { architecture: architecture ?? "", file: ggufName() });
  if (info.code !== null) return t("editedCannot");
  return t(`${format}Cannot`, { recipe: modelText(format === "gguf" ? "llama" : "v2") });
}

/** Each piece becomes a Blob as it comes, which the browser may keep on disk. */
async function exported(format: Way["format"], half: boolean): Promise<Blob> {
  const pieces = new Map<number, Blob>();
  const stopListening = on("export.Piece", (piece) => {
    pieces.set(piece.at, new Blob([piece.content]));
    written.value = piece.done;
  });
  written.value = 0;
  try {
    await call("export.send", { format, half });
    return new Blob([...pieces.values()]);
  } finally {
    stopListening();
    written.value = null;
  }
}

async function saveModelfile(): Promise<void> {
  saveFile(`${ggufName()}.Modelfile`, await call("export.modelfile", { gguf: `${ggufName()}.gguf` }));
}

export function Export({ info }: { info: ModelInfo }) {
  const [ways, setWays] = useState<Way[]>([]);
  const offers = useRef<HTMLDivElement>(null);
  const [half, setHalf] = useState(false);
  useEffect(() => void report(async () => setWays(await call("export.ways", {}))), [info]);
  useEffect(() => {
    if (route.value[1] === "export" && ways.length) offers.current!.scrollIntoView({ block: "center" });
  }, [ways.length]);
  const save = ({ format }: Way) =>
    attempt(async () => {
      askBeforeSharing(info);
      if (format === "gguf") saveFile(`${ggufName()}.gguf`, await exported(format, half));
      else saveFile(`${modelName.peek()}.${format}.zip`, await exported(format, half), "application/zip");
    });
  const offered = ways.filter(({ format }) => format !== "peft" || info.adapters.length > 0);
  return (
    <Card title={t("export", { name: modelName.value })}>
      <div class="offers" ref={offers}>
        {offered.map((way) => (
          <Offer key={way.format} title={t(way.format)} text={wordsFor(way, info)}>
            {way.obstacle && (
              <details>
                <summary>{t("whatDiffers")}</summary>
                <small>{translated(way.obstacle)}</small>
              </details>
            )}
            <button disabled={written.value !== null || way.obstacle !== null} onClick={() => save(way)}>
              <Icon name="download" /> {t("exportFor", { tool: t(way.format) })}
            </button>
            {way.format === "gguf" && way.obstacle === null && (
              <button onClick={() => attempt(saveModelfile)}>
                <Icon name="download" /> {t("modelfile")}
              </button>
            )}
          </Offer>
        ))}
      </div>
      {written.value !== null && <progress aria-label={t("exporting")} value={written.value} />}
      <label class="row">
        <input type="checkbox" checked={half} onChange={({ currentTarget }) => setHalf(currentTarget.checked)} />
        {t("half")}
      </label>
    </Card>
  );
}
