import "./tabs.css";

interface Props<Name> {
  label: string;
  view: string;
  names: readonly Name[];
  current: Name;
  title: (name: Name) => string;
}

/** Links to the pages of a view, each at #VIEW/NAME. */
export function Tabs<Name extends string>({ label, view, names, current, title }: Props<Name>) {
  return (
    <nav class="tabs" aria-label={label}>
      {names.map((name) => (
        <a key={name} href={`#${view}/${name}`} aria-current={name === current ? "page" : undefined}>
          {title(name)}
        </a>
      ))}
    </nav>
  );
}
