import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../../components/Icon.tsx";
import { Card } from "../../components/Page.tsx";
import type { Way } from "../../protocol/export.generated.ts";
import type { ModelInfo } from "../../protocol/model.generated.ts";
import { route } from "../../shell/views.ts";
import { saveFile } from "../../store/files.ts";
import { attempt, report } from "../../store/notices.ts";
import { call } from "../../store/python.ts";
import { t } from "../../strings/models.ts";
import { Offer } from "./Offer.tsx";

export function Export({ info }: { info: ModelInfo }) {
  const [ways, setWays] = useState<Way[]>([]);
  const offers = useRef<HTMLDivElement>(null);
  const [half, setHalf] = useState(false);
  const [writing, setWriting] = useState(false);
  useEffect(() => void report(async () => setWays(await call("export.ways", {}))), [info]);
  useEffect(() => {
    if (route.value[1] === "export" && ways.length) offers.current!.scrollIntoView({ block: "center" });
  }, [ways.length]);
  const save = async ({ format }: Way) => {
    setWriting(true);
    await attempt(async () =>
      saveFile(`${info.name}.${format}.zip`, await call("export.zipped", { format, half }), "application/zip"),
    );
    setWriting(false);
  };
  return (
    <Card title={t("export", { name: info.name })}>
      <div class="offers" ref={offers}>
        {ways.map((way) => (
          <Offer
            key={way.format}
            title={t(way.format)}
            text={way.obstacle ?? t(`${way.format}Hint`, { architecture: way.architecture ?? "" })}
          >
            <button disabled={writing || way.obstacle !== null} onClick={() => save(way)}>
              <Icon name="download" /> {t("exportFor", { tool: t(way.format) })}
            </button>
          </Offer>
        ))}
      </div>
      <label class="row">
        <input type="checkbox" checked={half} onChange={({ currentTarget }) => setHalf(currentTarget.checked)} />
        {t("half")}
      </label>
    </Card>
  );
}
