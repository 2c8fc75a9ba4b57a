/** The chart as a picture that can stand alone in a report: with its title, its axis and a key. */
import { saveFile } from "../../store/files.ts";
import { t } from "../../strings/compare.ts";
import { across, drawn, lineKey, nameOf } from "./drawn.ts";
import { differences } from "./facts.ts";

const MOST_FACTS = 4; // beside each name

export async function savePicture(chart: HTMLCanvasElement): Promise<void> {
  const style = getComputedStyle(chart.closest(".chart")!);
  const em = (parseFloat(style.fontSize) * chart.width) / chart.clientWidth;
  const [margin, line] = [1.25 * em, 1.6 * em];
  const facts = differences(drawn.value.map(({ run }) => run)).slice(0, MOST_FACTS);
  const picture = document.createElement("canvas");
  picture.width = chart.width + 2 * margin;
  picture.height = chart.height + 2 * margin + (drawn.value.length + 3) * line;
  const pen = picture.getContext("2d")!;
  const use = (colour: string) => (pen.fillStyle = style.getPropertyValue(colour));
  let y = margin;
  const write = (text: string, colour: string, x = margin, weight = 400) => {
    use(colour);
    pen.font = `${weight} ${0.9 * em}px ${style.fontFamily}`;
    pen.fillText(text, x, y + em, picture.width - margin - x);
    y += line;
  };

  use("--surface");
  pen.fillRect(0, 0, picture.width, picture.height);
  write(t("chart"), "--ink", margin, 700);
  pen.drawImage(chart, margin, y);
  y += chart.height;
  pen.textAlign = "center";
  write(t(across.value), "--muted", picture.width / 2);
  pen.textAlign = "start";
  drawn.value.forEach(({ run, colour }, i) => {
    use(colour);
    pen.fillRect(margin, y + 0.55 * em, 1.2 * em, 0.3 * em);
    const parts = [nameOf(run), ...facts.map(({ label, values }) => `${label}: ${values[i]}`)];
    write(parts.join("  ·  "), "--ink", margin + 1.8 * em);
  });
  write(lineKey(), "--muted");
  saveFile("runs.png", (await new Promise<Blob | null>((made) => picture.toBlob(made)))!, "image/png");
}
