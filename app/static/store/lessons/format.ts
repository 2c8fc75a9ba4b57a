/** Reads a lesson from its Markdown. docs/how-to/lessons.md describes the format. */
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { t } from "../../strings/learn.ts";
import { Problem } from "../notices.ts";

export const LONGEST_LESSON = 30_000;
export const LONGEST_ANSWER = 500;
const MOST_QUESTIONS = 40;

/** What a task can wait for. views/learn/watching.ts says what each one is. */
const DEEDS = ["trained", "tuned", "opened", "wrote", "cut", "typed", "followed", "measured"] as const;
export type Deed = (typeof DEEDS)[number];
export type Facts = Record<string, unknown>;

/** `trained layers=0 loss<3` */
interface Check {
  deed: Deed;
  conditions: { fact: string; sign: string; wanted: string }[];
}

export interface Task {
  type: "task";
  text: string;
  /** With none, the pupil ticks it. */
  check: Check | null;
}

export interface Question {
  type: "question";
  text: string;
  /** With none, the pupil writes the answer. */
  options: string[];
}

export type Item = Task | Question;

export interface Step {
  /** What stands before a colon in the heading, such as "Predict". */
  kind: string;
  title: string;
  parts: (Item | { type: "prose"; token: Token })[];
}

export interface Lesson {
  title: string;
  summary: Token[];
  steps: Step[];
  /** For the teacher: all that follows the first rule. */
  plan: Token[];
  /** The named code blocks, which are texts to train on. */
  texts: Map<string, string>;
}

export const itemsOf = (step: Step) => step.parts.filter((part) => part.type !== "prose");

function checkIn(source: string): Check {
  const [deed, ...rest] = source.trim().split(/\s+/) as [Deed, ...string[]];
  const found = rest.map((condition) => /^(\w+)([=<>~])(.+)$/.exec(condition));
  if (!DEEDS.includes(deed) || found.includes(null))
    throw new Problem(t("badCheck", { check: source.slice(0, 60), known: DEEDS.join(", ") }));
  return { deed, conditions: found.map((match) => ({ fact: match![1], sign: match![2], wanted: match![3] })) };
}

export function passes(check: Check | null, deed: Deed, facts: Facts): boolean {
  const holds = ({ fact, sign, wanted }: Check["conditions"][number]) => {
    const value = String(facts[fact] ?? undefined);
    if (sign === "~") return value.toLowerCase().includes(wanted.toLowerCase());
    return sign === "=" ? value === wanted : sign === "<" ? +value < +wanted : +value > +wanted;
  };
  return check?.deed === deed && check.conditions.every(holds);
}

const oneLine = (text: string) => text.replace(/\s+/g, " ").trim();

const wordsOf = (token: Token): string =>
  "tokens" in token && token.tokens ? token.tokens.map(wordsOf).join("") : "text" in token ? token.text : token.raw;

/** A line without its Markdown, for the teacher's tables. */
export const plainWords = (line: string) => Lexer.lexInline(line).map(wordsOf).join("");

function taskIn({ text }: Tokens.ListItem): Task {
  const [, words, check] = /^(.*?)(?:\{([^{}]*)\})?$/.exec(oneLine(text))!;
  return { type: "task", text: words.trim(), check: check ? checkIn(check) : null };
}

function questionIn({ tokens }: Tokens.Blockquote): Question {
  const inside = tokens as MarkedToken[];
  return {
    type: "question",
    text: oneLine(inside.map((token) => (token.type === "paragraph" ? token.text : "")).join(" ")),
    options: inside.flatMap((token) => (token.type === "list" ? token.items.map(({ text }) => oneLine(text)) : [])),
  };
}

function partsIn(token: MarkedToken): Step["parts"] {
  if (token.type === "blockquote") return [questionIn(token)];
  if (token.type === "list" && token.items.some(({ task }) => task)) return token.items.map(taskIn);
  return token.type === "space" ? [] : [{ type: "prose", token }];
}

function tokensIn(source: string): MarkedToken[] {
  if (source.length > LONGEST_LESSON) throw new Problem(t("tooLong", { most: LONGEST_LESSON }));
  try {
    return Lexer.lex(source.replace(/^\ufeff/, "")) as MarkedToken[];
  } catch {
    throw new Problem(t("tooDeep"));
  }
}

export function readLesson(source: string): Lesson {
  const lesson: Lesson = { title: "", summary: [], steps: [], plan: [], texts: new Map() };
  let forTeacher = false;
  for (const token of tokensIn(source)) {
    const step = lesson.steps.at(-1);
    if (token.type === "code" && token.lang) lesson.texts.set(token.lang, `${token.text}\n`);
    if (forTeacher) lesson.plan.push(token);
    else if (token.type === "hr") forTeacher = true;
    else if (token.type === "heading" && token.depth === 1) lesson.title ||= token.text;
    else if (token.type === "heading" && token.depth === 2) {
      const [, kind = "", title] = /^(?:([^:]{1,20}): )?(.*)$/s.exec(token.text)!;
      lesson.steps.push({ kind, title, parts: [] });
    } else if (step) step.parts.push(...partsIn(token));
    else lesson.summary.push(token);
  }
  if (!lesson.title || !lesson.steps.length) throw new Problem(t("noLesson"));
  if (lesson.steps.flatMap(itemsOf).filter(({ type }) => type === "question").length > MOST_QUESTIONS)
    throw new Problem(t("tooMany", { most: MOST_QUESTIONS }));
  return lesson;
}
