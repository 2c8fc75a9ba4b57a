import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { t } from "../../strings/teach.ts";

/** Something for the whole room to see, under a row of `tools`. It can take the whole screen. */
export function Projected({ tools, children }: { tools: ComponentChildren; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  const toggle = () => (document.fullscreenElement ? document.exitFullscreen() : box.current!.requestFullscreen());
  return (
    <div class="stack projected" ref={box}>
      <div class="row projected-tools">
        {tools}
        {document.fullscreenEnabled && <button onClick={toggle}>{t("fullScreen")}</button>}
      </div>
      {children}
    </div>
  );
}
