const PATHS = {
  arrow: "M5 12h14m-6-6 6 6-6 6",
  close: "M6 6l12 12M18 6 6 18",
  download: "M12 4v11m-5-5 5 5 5-5M5 20h14",
  folder: "M3 6h6l2 2h10v11H3z",
  help: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.4-1.2.9-1.2 1.8m0 3v.1",
  moon: "M20 14.5A8 8 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
  play: "M7 5v14l12-7z",
  stop: "M7 7h10v10H7z",
  sun: "M8 12a4 4 0 1 0 8 0 4 4 0 1 0-8 0M12 2v2m0 16v2M2 12h2m16 0h2M5 5l1 1m12 12 1 1M5 19l1-1M18 6l1-1",
  upload: "M12 16V5m-5 5 5-5 5 5M5 20h14",
};

export type IconName = keyof typeof PATHS;

/** Decoration only: what holds it must have a name of its own. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
