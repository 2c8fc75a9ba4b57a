/** Visits the real page in a frame, as a user would. */

export const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export async function until<T>(look: () => T | null | undefined | false, everyMs = 10): Promise<T> {
  for (;;) {
    const found = look();
    if (found) return found;
    await sleep(everyMs);
  }
}

export function visit(address: string) {
  const frame = Object.assign(document.createElement("iframe"), { src: address, width: "1280", height: "800" });
  document.body.append(frame);
  const all = <E extends Element>(selector: string) => [
    ...(frame.contentDocument?.querySelectorAll<E>(selector) ?? []),
  ];
  return {
    all,
    shown: (id: string) => all(`[data-testid=${id}]`)[0]?.textContent ?? "",
    trainButton: () =>
      all<HTMLButtonElement>("button").find((button) => button.textContent.trim() === "Train" && !button.disabled),
  };
}
