/** Numbers as colours. */
import { useEffect, useRef } from "preact/hooks";
import { theme } from "../../store/preferences.ts";
import { formatNumber } from "../../strings/catalogue.ts";
import { t } from "../../strings/inside.ts";

interface Props {
  values: Float32Array;
  /** All in one row, if this is not given. */
  columns?: number;
  /** The size that gets the full colour. Otherwise it is taken from the values. */
  full?: number;
  /** The CSS variable for positive numbers. */
  colour?: string;
  /** Without one, a screen reader passes the picture by. */
  label?: string;
  class?: string;
}

/** A size that only a few of the values pass. */
export const usualSize = (values: Float32Array) =>
  2.2 * Math.sqrt(values.reduce((sum, value) => sum + value * value, 0) / values.length) || 1;

export function Heat({ values, columns = values.length, full, colour = "--series-2", label, ...rest }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const rows = Math.ceil(values.length / columns);
  useEffect(() => {
    const style = getComputedStyle(canvas.current!);
    const [positive, negative] = [colour, "--series-1"].map((name) =>
      style
        .getPropertyValue(name)
        .match(/\w\w/g)!
        .map((hex) => parseInt(hex, 16)),
    );
    const [image, scale] = [new ImageData(columns, rows), 255 / (full ?? usualSize(values))];
    values.forEach((value, i) => {
      image.data.set(value < 0 ? negative : positive, 4 * i);
      image.data[4 * i + 3] = Math.abs(value) * scale;
    });
    // Kept in software, which leaves the GPU to training.
    canvas.current!.getContext("2d", { willReadFrequently: true })!.putImageData(image, 0, 0);
  }, [values, columns, full, colour, theme.value]);
  const named = label ? ({ role: "img", "aria-label": label } as const) : { "aria-hidden": true };
  return <canvas ref={canvas} class={`heat ${rest.class ?? ""}`} width={columns} height={rows} {...named} />;
}

/** A list of numbers as a strip, with the first few written out. */
export function Vector({ title, values, full }: { title: string; values: Float32Array; full?: number }) {
  return (
    <figure class="vector">
      <figcaption>
        <strong>{title}</strong>
        <small>
          <code>{[...values.subarray(0, 4)].map((value) => formatNumber(value, 3)).join("  ")} …</code>{" "}
          <span>{t("numbers", { count: values.length })}</span>
        </small>
      </figcaption>
      <Heat values={values} full={full} />
    </figure>
  );
}

export const HeatKey = () => (
  <small class="heat-key">
    {t("negative")} <i /> {t("positive")}
  </small>
);
