/** Checks for what comes back from the browser's storage, which may be damaged or from a later release. */

export type Check = (value: unknown) => boolean;

export const text: Check = (value) => typeof value === "string";
export const number: Check = (value) => typeof value === "number";
export const flag: Check = (value) => typeof value === "boolean";
const object = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

export function oneOf(...options: unknown[]): Check {
  return (value) => options.includes(value);
}

export function instanceOf(kind: abstract new (...parts: never[]) => unknown): Check {
  return (value) => value instanceof kind;
}

export function either(...checks: Check[]): Check {
  return (value) => checks.some((check) => check(value));
}

export const orNull = (check: Check) => either(oneOf(null, undefined), check);

export function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

export function recordOf(check: Check): Check {
  return (value) => object(value) && Object.values(value).every(check);
}

/** Other fields may stand beside these. */
export function having(fields: Record<string, Check>): Check {
  return (value) => object(value) && Object.entries(fields).every(([name, check]) => check(value[name]));
}
