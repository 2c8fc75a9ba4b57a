const MARKS: Record<string, string> = { " ": "·", "\n": "↵", "\t": "→" };

/** A token's label, with a mark for each character that would not show. */
export const visible = (label: string) =>
  label.replace(
    /[\p{C}\p{Z}]/gu,
    (blank) => MARKS[blank] ?? `\\u${blank.codePointAt(0)!.toString(16).padStart(4, "0")}`,
  );
