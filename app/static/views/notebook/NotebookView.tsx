import { CopyField } from "../../components/CopyField.tsx";
import { TextField } from "../../components/Field.tsx";
import { FileButton, useDrop } from "../../components/FileDrop.tsx";
import { Fold } from "../../components/Fold.tsx";
import { Icon } from "../../components/Icon.tsx";
import { Lazy } from "../../components/Lazy.tsx";
import { Notice } from "../../components/Notice.tsx";
import { Intro } from "../../components/Page.tsx";
import { Unreadable } from "../../components/Unreadable.tsx";
import { route } from "../../shell/views.ts";
import { pupil } from "../../store/access.ts";
import { saveFile } from "../../store/files.ts";
import { model } from "../../store/model.ts";
import { attempt, notify, Problem } from "../../store/notices.ts";
import { notebooks } from "../../store/workspace/notebooks.ts";
import { LONGEST_NAME } from "../../store/workspace/records.ts";
import { t } from "../../strings/notebook.ts";
import { book, cells, change, deleteOpen, inTurn, openContent, openCopy, openNew, openStored, queue } from "./book.ts";
import { CellView } from "./CellView.tsx";
import { COURSE, readChapter, titleOf, type Chapter } from "./course.ts";
import { deleted, insert, undelete } from "./editing.ts";
import { Files } from "./Files.tsx";
import { addFiles } from "./folder.ts";
import { newCell, readNotebook, titleOfFile, toIpynb, withoutOutputs } from "./formats.ts";
import "./notebook.css";
import { deaf, forgot, interrupt, restart, runAll } from "./running.ts";

const LONGEST_LINK = 1_000_000;
const SUGGESTIONS = [
  "{name: w.shape for name, w in weights.items()}",
  "np.std(weights['embedding'])",
  "await generate('the ', max_tokens=80)",
];

const loadLessons = () => import("./classwork/Lessons.tsx");

const openFile = (file: File) => openContent(titleOfFile(file.name), () => readNotebook(file), { foreign: true });
const openChapter = (id: Chapter) => openCopy(titleOf(id), () => readChapter(id), { origin: id });

/** One of them opens, and the rest are what it will read. */
async function take(files: File[]): Promise<void> {
  const notebook =
    files.find(({ name }) => /\.ipynb(\.\w+)?$/i.test(name)) ?? files.find(({ name }) => /\.py$/i.test(name));
  const others = files.filter((file) => file !== notebook);
  await Promise.all([inTurn(() => addFiles(others)), notebook && openFile(notebook)]);
  if (others.length)
    notify({ kind: "success", text: t("added", { names: others.map(({ name }) => name).join(", ") }) });
}

async function follow(asked: string, encoded = ""): Promise<void> {
  const chapter = COURSE.find((name) => name === asked);
  if (chapter) return openChapter(chapter);
  try {
    return openFile(new File([decodeURIComponent(encoded)], `${decodeURIComponent(asked)}.ipynb`));
  } catch {
    throw new Problem(t("badLink"));
  }
}

route.subscribe(([view, asked, encoded]) => {
  if (view !== "notebook" || !asked) return;
  location.replace("#notebook");
  void attempt(() => follow(asked, encoded));
});

async function download(): Promise<void> {
  const now = book.peek()!;
  const drawn = now.cells.some(({ outputs }) => outputs.some(({ kind }) => kind === "figure"));
  const draw = drawn ? (await import("./plotting.ts")).figureAsPng : undefined;
  saveFile(`${now.name}.ipynb`, toIpynb(now, draw), "application/x-ipynb+json");
}

function Chooser() {
  const { id, name } = book.value!;
  const mine = [{ id, name }, ...notebooks.entries.value.filter((other) => other.id !== id)];
  const turn = ({ currentTarget: list }: { currentTarget: HTMLSelectElement }) => {
    const [chosen, chapter] = [list.value, COURSE.find((each) => each === list.value)];
    list.value = id;
    void attempt(() => (chapter ? openChapter(chapter) : chosen ? openStored(chosen) : openNew()));
  };
  return (
    <select aria-label={t("which")} value={id} onChange={turn}>
      <optgroup label={t("mine")}>
        {mine.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
        <option value="">{t("new")}</option>
      </optgroup>
      <optgroup label={t("course")}>
        {COURSE.map((chapter) => (
          <option key={chapter} value={chapter}>
            {titleOf(chapter)}
          </option>
        ))}
      </optgroup>
    </select>
  );
}

function Toolbar() {
  const busy = queue.value.length > 0;
  return (
    <div class="card notebook-bar">
      <div class="row">
        <button class="primary" onClick={runAll}>
          <Icon name="play" /> {t("runAll")}
        </button>
        <button disabled={!busy} onClick={interrupt}>
          <Icon name="stop" /> {t("interrupt")}
        </button>
        <button onClick={() => attempt(restart)}>{t("restart")}</button>
        <span class="muted" role="status" data-testid="notebook-status">
          {busy ? t("running") : forgot.value ? t("forgot") : ""}
        </span>
        <Chooser />
        <FileButton multiple onFiles={(files) => attempt(() => take(files))}>
          {t("open")}
        </FileButton>
        <button onClick={() => attempt(download)}>
          <Icon name="download" /> {t("download")}
        </button>
      </div>
      {deaf.value && <Notice kind="warning" text={t("deaf")} />}
    </div>
  );
}

function Beginnings() {
  return (
    <div class="beginnings">
      <p class="row">
        <span class="muted">{t("startCourse")}</span>
        {COURSE.map((chapter) => (
          <a key={chapter} href={`#notebook/${chapter}`}>
            {titleOf(chapter)}
          </a>
        ))}
      </p>
      {model.value && (
        <p class="row">
          <span class="muted">{t("tryModel")}</span>
          {SUGGESTIONS.map((source) => (
            <button key={source} class="suggestion" onClick={() => insert(0, newCell(source))}>
              {source}
            </button>
          ))}
        </p>
      )}
    </div>
  );
}

function About() {
  const now = book.value!;
  const parts = [now.name, JSON.stringify(JSON.parse(toIpynb(withoutOutputs(now))))];
  const address = new URL(`#notebook/${parts.map((part) => encodeURIComponent(part || "-")).join("/")}`, location.href);
  address.search = "";
  return (
    <>
      <TextField
        label={t("name")}
        value={now.name}
        onChange={(name) => change({ name: name.slice(0, LONGEST_NAME) })}
      />
      {address.href.length <= LONGEST_LINK && (
        <CopyField label={t("link")} hint={t("linkHint")} action={t("copy")} address={address.href} />
      )}
      <div class="row">
        <button onClick={() => change(withoutOutputs({ cells: now.cells }))}>{t("clear")}</button>
        <button onClick={() => confirm(t("sure", { name: now.name })) && attempt(deleteOpen)}>{t("delete")}</button>
      </div>
    </>
  );
}

export default function NotebookView() {
  const [dropping] = useDrop((files) => attempt(() => take(files)));
  if (!book.value) return null;
  const all = cells.value;
  return (
    <>
      <Intro title={t("title")} lead={t("lead")} />
      {pupil.value && <Lazy load={loadLessons} />}
      <Toolbar />
      <Unreadable ids={notebooks.unreadable.value} remove={(id) => notebooks.remove(id)} />
      {book.value.foreign && <Notice kind="warning" text={t("foreign")} />}
      <section class="card notebook" aria-label={book.value.name} {...dropping}>
        {all.map((cell, place) => (
          <CellView key={cell.id} {...{ cell, place }} />
        ))}
        <div class="row adding">
          <button onClick={() => insert(all.length)}>{t("addCode")}</button>
          <button onClick={() => insert(all.length, newCell("", "markdown"))}>{t("addText")}</button>
          {deleted.value.length > 0 && (
            <button class="quiet" onClick={undelete}>
              {t("undelete")}
            </button>
          )}
          <small>{t("runHint")}</small>
        </div>
        {all.every(({ source }) => !source) && <Beginnings />}
      </section>
      <section class="card more">
        <Fold title={t("files")}>
          <Files />
        </Fold>
        <Fold title={t("about")}>
          <About />
        </Fold>
        <Fold title={t("keys")}>
          <p>{t("keysEditing")}</p>
          <p>{t("keysChosen")}</p>
        </Fold>
      </section>
    </>
  );
}
