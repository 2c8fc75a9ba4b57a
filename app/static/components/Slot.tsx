import type { ComponentType } from "preact";
import { Lazy } from "./Lazy.tsx";

const fillers = import.meta.glob<{ default: ComponentType }>("../views/*/slots/*.tsx");

/**
 * Shows the default export of every views/FEATURE/slots/NAME.tsx, so that a feature can add to another's view.
 * There is a slot under each view, by its name, and "shell" is above every view.
 */
export function Slot({ name }: { name: string }) {
  const paths = Object.keys(fillers).filter((path) => path.endsWith(`/${name}.tsx`));
  return (
    <>
      {paths.map((path) => (
        <Lazy key={path} load={fillers[path]} />
      ))}
    </>
  );
}
