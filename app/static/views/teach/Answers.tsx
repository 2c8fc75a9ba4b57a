/** How far each pupil has come in each guided lesson, and what they have answered, a question at a time. */
import { Fold } from "../../components/Fold.tsx";
import { Card } from "../../components/Page.tsx";
import { Table } from "../../components/Table.tsx";
import type { SheetOutput as Sheet } from "../../store/api.generated.ts";
import { masked } from "../../store/masking.ts";
import { usePolled } from "../../store/polling.ts";
import { t as classText } from "../../strings/class.ts";
import { t } from "../../strings/teach.ts";
import { arrivals } from "./local.ts";
import type { Room } from "./register.ts";

const EVERY_MS = 3000;

type Work = Sheet & { nickname: string };

function OneLesson({ work }: { work: Work[] }) {
  const { title, answers } = work.reduce((most, each) => (each.answers.length > most.answers.length ? each : most));
  const name = ({ nickname }: Work) => <bdi>{masked(nickname)}</bdi>;
  const progress = work.map((each) => [
    name(each),
    t("stepsDone", { done: each.done, steps: each.steps }),
    t("stepsDone", { done: each.answers.filter(({ answer }) => answer).length, steps: each.answers.length }),
  ]);
  return (
    <Card title={masked(title)}>
      <Table label={masked(title)} head={[classText("nickname"), t("steps"), t("answers")]} rows={progress} />
      {answers.map(({ question }, n) => {
        const given = work.filter((each) => each.answers[n]?.answer);
        const rows = given.map((each) => [name(each), masked(each.answers[n].answer)]);
        const head = [classText("nickname"), t("answer")];
        return (
          <Fold key={n} title={`${masked(question)} (${given.length})`}>
            <Table class="figure-table answers" label={masked(question)} {...{ head, rows }} />
          </Fold>
        );
      })}
    </Card>
  );
}

export function Answers({ register, group }: Room) {
  const { answer: seats } = usePolled(() => register.seats(group.id, true), EVERY_MS, [arrivals.value]);
  const lessons = new Map<string, Work[]>();
  for (const { nickname, sheets } of seats ?? [])
    for (const sheet of sheets) lessons.set(sheet.id, [...(lessons.get(sheet.id) ?? []), { ...sheet, nickname }]);
  if (seats && !lessons.size) return <p class="card empty">{t("noAnswers")}</p>;
  return (
    <>
      {[...lessons].reverse().map(([id, work]) => (
        <OneLesson key={id} work={work} />
      ))}
    </>
  );
}
