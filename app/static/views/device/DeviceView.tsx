import { Intro } from "../../components/Page.tsx";
import { device } from "../../store/device.ts";
import { offline } from "../../store/offline.ts";
import { t } from "../../strings/device.ts";
import { BackEnd } from "./BackEnd.tsx";
import "./device.css";
import { Kernels, StepProfile } from "./Measurements.tsx";
import { Facts, Report } from "./Report.tsx";

export default function DeviceView() {
  const found = device.value;
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      {found ? <BackEnd found={found} /> : <p role="status">{t("starting")}</p>}
      <p class="card" data-testid="offline">
        {t(offline.value)}
      </p>
      {found && (
        <>
          <Kernels />
          <StepProfile />
          <div class="columns">
            <Facts found={found} />
            <Report found={found} />
          </div>
        </>
      )}
    </>
  );
}
